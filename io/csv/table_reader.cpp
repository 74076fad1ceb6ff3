#include "io/csv/table_reader.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "common/event/errors.hpp"
#include "common/system/printable.hpp"
#include "io/csv/cell_text.hpp"
#include "io/csv/plain_row.hpp"

namespace sagitta {
namespace {

constexpr std::size_t kLinesAboveHeader = 200;
constexpr std::array kSeparators{',', ';', '\t', '|', ' '};
constexpr std::string_view kOneEvent = "a file holds one event, so split it into one for each";

/// Without the byte order mark, and the signs that numpy.savetxt and others put before a header.
std::string_view without_marks(std::string_view line, std::string_view marks = "#% ") {
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  return line.substr(std::min(line.find_first_not_of(marks), line.size()));
}

std::vector<std::string> names_in(const std::vector<std::string_view>& fields) {
  std::vector<std::string> names(fields.size());
  std::ranges::transform(fields, names.begin(), canonical_name);
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

/// "Event 7" or "event_id = 7".
bool is_event_title(std::string_view comment) {
  const std::string_view label = comment.substr(0, comment.find_last_not_of("0123456789") + 1);
  const std::string name = canonical_name(label.substr(0, label.find_last_not_of(" :=#") + 1));
  return label.size() < comment.size() && is_event_name(name);
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, std::initializer_list<Names> choices, Kind kind)
    : TableReader(path.string(), open_bytes(path), choices, kind) {}

TableReader::TableReader(std::string name, ByteSource source, std::initializer_list<Names> choices, Kind kind)
    : name_(std::move(name)), lines_(std::move(source), plain_row::kOverread), kind_(kind) {
  find_header(choices);
  if (kind_ != Kind::kEvent) return;
  for (const int place : event_columns(header_)) event_columns_.push_back({place, {}});
}

/// A comment that names the columns is the header only if no plain one follows.
void TableReader::find_header(std::initializer_list<Names> choices) {
  std::string first_text;
  std::string title;
  while (line_number() < kLinesAboveHeader) {
    const auto whole_line = next_line();
    if (!whole_line) break;
    if (whole_line->contains('\0')) fail("this is not UTF-8 text; save the file as CSV in UTF-8");
    const std::string_view line = without_marks(*whole_line, " ");
    if (trimmed(line).empty()) continue;
    if (first_text.empty()) first_text = printable(line);
    const bool is_header = take_header(without_marks(line), choices);
    if (is_comment(line)) {
      if (!is_header && !header_.empty()) check_comment(line);
      continue;
    }
    if (is_header) return;
    const bool has_header = !header_.empty();
    const bool is_row = has_header && take_separator(line, header_.size());
    if (!is_row && kind_ == Kind::kGrid && take_unnamed_columns(line, choices)) {
      // A title with a word for each column is a header, of other columns or in other units.
      split(title.append(plain_row::kOverread, ' '));
      if (names_in(fields_).size() == header_.size()) header_.clear();
      if (header_.empty()) break;
    }
    if (!header_.empty()) {
      first_row_ = line;
      return;
    }
    title = line;
  }
  if (!header_.empty()) return;
  std::vector<std::string> wanted;
  for (const Names& names : choices) wanted.push_back(fmt::format("{}", fmt::join(names, ",")));
  fail_at(1, fmt::format("no header row names the columns {}; the file {}", fmt::join(wanted, " or "),
                         first_text.empty() ? "is empty" : fmt::format("starts with '{}'", first_text)));
}

bool TableReader::take_header(std::string_view line, std::initializer_list<Names> choices) {
  const char former = separator_;
  for (const char separator : kSeparators) {
    separator_ = separator;
    split(line);
    std::vector<std::string> names = names_in(fields_);
    if (separator == ' ') std::erase(names, "");  // the units of "x [mm] y [mm]"
    const auto is_present = [&](std::string_view name) { return std::ranges::contains(names, name); };
    if (std::ranges::any_of(choices, [&](const Names& choice) { return std::ranges::all_of(choice, is_present); })) {
      header_ = std::move(names);
      return true;
    }
  }
  separator_ = former;
  return false;
}

/// A header in a comment was typed by hand, and may have another separator than the rows.
bool TableReader::take_separator(std::string_view row, std::size_t columns) {
  const auto gives_columns = [&](char separator) {
    separator_ = separator;
    split(row);
    return names_in(fields_).size() == columns;
  };
  const char former = separator_;
  if (gives_columns(former) || std::ranges::any_of(kSeparators, gives_columns)) return true;
  separator_ = former;
  return false;
}

bool TableReader::take_unnamed_columns(std::string_view row, std::initializer_list<Names> choices) {
  for (const Names& names : choices) {
    if (!take_separator(row, names.size()) ||
        !std::ranges::all_of(std::span(fields_).first(names.size()), looks_like_number))
      continue;
    // A comment may list them among other words, and in another order.
    for (auto first = header_.begin(); header_.end() - first >= std::ssize(names); ++first) {
      if (!std::is_permutation(names.begin(), names.end(), first)) continue;
      header_ = std::vector(first, first + std::ssize(names));
      return true;
    }
    header_.assign(names.begin(), names.end());
    if (separator_ == '\t') separator_ = ' ';  // ACTS takes any blanks between numbers
    return true;
  }
  return false;
}

std::optional<int> TableReader::find(Names names) const {
  for (const std::string_view name : names) {
    const auto place = std::ranges::find(header_, name);
    if (place == header_.end()) continue;
    if (std::find(place + 1, header_.end(), name) != header_.end()) fail(fmt::format("two columns are named {}", name));
    return static_cast<int>(place - header_.begin());
  }
  return std::nullopt;
}

int TableReader::column(std::string_view name) const {
  const auto place = find({name});
  if (!place) fail(fmt::format("there is no column {}", name));
  return *place;
}

std::optional<std::string_view> TableReader::next_line() {
  try {
    return lines_.next();
  } catch (const EventError& error) {
    fail(error.what());
  }
}

void TableReader::split(std::string_view line) {
  if (plain_row::split(line, separator_, fields_)) return;
  fields_.clear();
  const char separator = separator_;
  const bool is_spaced = separator == ' ';
  if (is_spaced) line = trimmed(line);
  const char* at = line.data();
  const char* const end = at + line.size();
  while (true) {
    while (at != end && (is_spaced ? is_blank(*at) : *at == ' ')) ++at;
    const char* const start = at;
    if (at != end && *at == '"') {
      // A doubled quote closes the text and opens it again.
      while (at != end && *at == '"') at = std::min(std::find(at + 1, end, '"'), end - 1) + 1;
    }
    while (at != end && (is_spaced ? !is_blank(*at) : *at != separator)) ++at;
    std::string_view field = trimmed({start, at});
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"')
      field = trimmed(field.substr(1, field.size() - 2));
    fields_.push_back(field);
    if (at == end) return;
    ++at;
  }
}

bool TableReader::is_comment(std::string_view line) const {
  return line.front() == '#' || (line.front() == '%' && kind_ == Kind::kGrid);
}

void TableReader::check_comment(std::string_view line) {
  split(line);
  if (line.front() == '#' && starts_with_spreadsheet_error(fields_, header_.size())) {
    fail(fmt::format("the row starts with the spreadsheet error '{}'; mend or remove it, or start a comment with '# '",
                     printable(fields_.front())));
  }
  if (kind_ != Kind::kEvent || !has_rows_) return;
  const std::string_view text = trimmed(without_marks(line));
  if (is_event_title(text)) fail(fmt::format("'{}' starts here; {}", printable(text), kOneEvent));
  const char former = separator_;
  if (take_separator(text, header_.size())) refuse_second_header();
  separator_ = former;
}

void TableReader::refuse_second_header() const {
  std::vector<std::string_view> fields = fields_;
  fields.front() = without_marks(fields.front());
  if (kind_ == Kind::kEvent && std::ranges::is_permutation(names_in(fields), header_))
    fail(fmt::format("the header comes again, as before a second event; {}", kOneEvent));
}

void TableReader::check_event() {
  for (auto& [place, first] : event_columns_) {
    if (!has_rows_) first = fields_[place];
    if (fields_[place] == first) continue;
    refuse_second_header();
    fail(fmt::format("{} changes from '{}' to '{}'; {}", header_[place], printable(first), printable(fields_[place]),
                     kOneEvent));
  }
}

bool TableReader::next_row() {
  while (const auto line = first_row_ ? std::exchange(first_row_, std::nullopt) : next_line()) {
    if (line->empty()) continue;
    if (is_comment(*line)) {
      check_comment(*line);
      continue;
    }
    split(*line);
    const auto is_empty = [](std::string_view field) { return field.empty(); };
    if (std::ranges::all_of(fields_, is_empty)) continue;
    if (fields_.size() < header_.size() ||
        !std::all_of(fields_.begin() + std::ssize(header_), fields_.end(), is_empty)) {
      fail(fmt::format("the row has {} fields and the header {}", fields_.size(), header_.size()));
    }
    if (!event_columns_.empty()) check_event();
    has_rows_ = true;
    return true;
  }
  return false;
}

float TableReader::number(int column) {
  std::string_view field = fields_[column];
  if (field.starts_with('+')) field.remove_prefix(1);
  if (decimal_mark_ == 0) {
    if (const auto mark = field.find_first_of(separator_ == ',' ? "." : ".,"); mark != std::string_view::npos)
      decimal_mark_ = field[mark];
  }
  float value = 0;
  const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark_ == ',' ? ',' : '.');
  const auto [end, error] = fast_float::from_chars_advanced(field.data(), field.data() + field.size(), value, options);
  if (error != std::errc{} || end != field.data() + field.size() || !std::isfinite(value)) {
    reject(column, !field.contains(decimal_mark_ == ',' ? '.' : ',')
                       ? "a finite number"
                       : "a number with one decimal mark throughout the file and no thousands separator");
  }
  return value;
}

std::int64_t TableReader::integer(int column) const {
  const std::string_view field = fields_[column];
  std::uint64_t plain = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), plain);
  if (error == std::errc{} && end == field.data() + field.size()) return static_cast<std::int64_t>(plain);
  const auto value = whole_number(field, separator_ == ',' ? '.' : decimal_mark_);
  if (!value) reject(column, "a whole number of 64 bits whose every digit is known; write it in plain digits");
  return *value;
}

void TableReader::reject(int column, std::string_view expected) const {
  refuse_second_header();
  fail(fmt::format("{} is '{}', not {}", printable(header_[column]), printable(fields_[column]), expected));
}

void TableReader::fail_at(std::size_t line, std::string_view cause) const {
  throw EventError(fmt::format("{}:{}: {}", name_, line, cause));
}

}  // namespace sagitta
