#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files/line_reader.hpp"

namespace sagitta {

/// Reads a CSV table as people save it. The header is the first row that names the wanted columns, in any case and
/// order, and the separator is the one between those names. Every error is an EventError that names file and line.
class TableReader {
 public:
  using Names = std::initializer_list<std::string_view>;

  enum class Kind : std::uint8_t {
    kEvent,  ///< of one event: an event column that changes, or a second header, is an error
    kGrid,   ///< comments may start with %, and without a header the columns are the choice with as many names
  };

  /// The header must hold all the names of one of the `choices`.
  TableReader(const std::filesystem::path& path, std::initializer_list<Names> choices, Kind kind = Kind::kEvent);
  TableReader(std::string name, ByteSource source, std::initializer_list<Names> choices, Kind kind = Kind::kEvent);

  /// The first of these columns that the table has.
  [[nodiscard]] std::optional<int> find(Names names) const;
  [[nodiscard]] int column(std::string_view name) const;
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }

  /// Moves to the next row that is not empty or a comment.
  bool next_row();
  [[nodiscard]] std::string_view text(int column) const { return fields_[column]; }
  /// A finite number. With another separator than the comma, the decimal mark may be a comma throughout.
  float number(int column);
  /// A whole number, also as 12.0 or 1.20e+01. Values from 2^63 to 2^64 - 1 wrap to negative ones.
  [[nodiscard]] std::int64_t integer(int column) const;

  [[nodiscard]] std::size_t line_number() const { return lines_.line_number(); }
  [[noreturn]] void fail(std::string_view cause) const { fail_at(line_number(), cause); }
  [[noreturn]] void fail_at(std::size_t line, std::string_view cause) const;

 private:
  struct EventColumn {
    int place;
    std::string first;
  };

  std::optional<std::string_view> next_line();
  void find_header(std::initializer_list<Names> choices);
  bool take_header(std::string_view line, std::initializer_list<Names> choices);
  bool take_separator(std::string_view row, std::size_t columns);
  bool take_unnamed_columns(std::string_view row, std::initializer_list<Names> choices);
  void split(std::string_view line);

  [[nodiscard]] bool is_comment(std::string_view line) const;
  void check_comment(std::string_view line);
  void check_event();
  void refuse_second_header() const;
  [[noreturn]] void reject(int column, std::string_view expected) const;

  std::string name_;
  LineReader lines_;
  Kind kind_;
  char separator_ = ',';
  char decimal_mark_ = 0;
  std::vector<std::string> header_;
  std::vector<std::string_view> fields_;
  std::optional<std::string_view> first_row_;  ///< if the search for the header has read it already
  std::vector<EventColumn> event_columns_;
  bool has_rows_ = false;
};

}  // namespace sagitta
