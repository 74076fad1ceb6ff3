#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/files/line_reader.hpp"

namespace sagitta {

/// Reads a CSV table as people save it. The header is the first row that names the wanted columns, in any case and
/// order, and the separator is the one between those names. Every error is an EventError that names file and line.
class TableReader {
 public:
  using Names = std::initializer_list<std::string_view>;

  /// The header must hold all the names of one of the `choices`.
  TableReader(const std::filesystem::path& path, std::initializer_list<Names> choices);
  TableReader(std::string name, ByteSource source, std::initializer_list<Names> choices);

  /// The first of these columns that the table has.
  [[nodiscard]] std::optional<int> find(Names names) const;
  [[nodiscard]] int column(std::string_view name) const;

  /// Moves to the next row that is not empty or a comment.
  bool next_row();
  [[nodiscard]] std::string_view text(int column) const { return fields_[column]; }
  /// A finite number. With another separator than the comma, the decimal mark may be a comma throughout.
  float number(int column);
  /// Values from 2^63 to 2^64 wrap to negative ones.
  [[nodiscard]] std::int64_t integer(int column) const;

  [[nodiscard]] std::size_t line_number() const { return lines_.line_number(); }
  [[noreturn]] void fail(std::string_view cause) const { fail_at(line_number(), cause); }
  [[noreturn]] void fail_at(std::size_t line, std::string_view cause) const;

 private:
  std::optional<std::string_view> next_line();
  bool take_header(std::string_view line, std::initializer_list<Names> choices);
  void split(std::string_view line);

  [[noreturn]] void reject(int column, std::string_view expected) const;

  std::string name_;
  LineReader lines_;
  char separator_ = ',';
  char decimal_mark_ = 0;
  std::vector<std::string> header_;
  std::vector<std::string_view> fields_;
};

}  // namespace sagitta
