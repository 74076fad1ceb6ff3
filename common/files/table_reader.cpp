#include "common/files/table_reader.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/files/plain_row.hpp"
#include "common/files/printable.hpp"
#include "common/model/errors.hpp"

namespace sagitta {
namespace {

constexpr std::size_t kLinesAboveHeader = 200;

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// "Hit ID" is hit_id, and "X [mm]" is x.
std::string canonical_name(std::string_view field) {
  std::string name;
  for (const char letter : field) name += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const std::string_view unit : {"[mm]", "(mm)", "_mm", "[t]", "(t)"}) {
    if (name.ends_with(unit)) name.resize(name.size() - unit.size());
  }
  name = trimmed(name);
  std::ranges::replace_if(name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return name;
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, std::initializer_list<Names> choices)
    : TableReader(path.string(), open_bytes(path), choices) {}

TableReader::TableReader(std::string name, ByteSource source, std::initializer_list<Names> choices)
    : name_(std::move(name)), lines_(std::move(source), plain_row::kOverread) {
  std::string first_text;
  while (line_number() < kLinesAboveHeader) {
    auto line = next_line();
    if (!line) break;
    if (line->find('\0') != std::string_view::npos) fail("this is not UTF-8 text; save the file as CSV in UTF-8");
    if (line->starts_with("\xEF\xBB\xBF")) line->remove_prefix(3);
    if (first_text.empty()) first_text = printable(*line);
    line->remove_prefix(std::min(line->find_first_not_of("# "), line->size()));
    if (take_header(*line, choices)) return;
  }
  std::vector<std::string> wanted;
  for (const Names& names : choices) wanted.push_back(fmt::format("{}", fmt::join(names, ",")));
  fail_at(1, fmt::format("no header row names the columns {}; the file {}", fmt::join(wanted, " or "),
                         first_text.empty() ? "is empty" : fmt::format("starts with '{}'", first_text)));
}

bool TableReader::take_header(std::string_view line, std::initializer_list<Names> choices) {
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    separator_ = separator;
    split(line);
    header_.resize(fields_.size());
    std::ranges::transform(fields_, header_.begin(), canonical_name);
    while (!header_.empty() && header_.back().empty()) header_.pop_back();
    const auto is_present = [&](std::string_view name) { return find({name}).has_value(); };
    if (std::ranges::any_of(choices, [&](const Names& names) { return std::ranges::all_of(names, is_present); }))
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
  if (separator == ' ') line = trimmed(line);
  const char* at = line.data();
  const char* const end = at + line.size();
  while (true) {
    while (at != end && *at == ' ') ++at;
    const char* const start = at;
    if (at != end && *at == '"') {
      // A doubled quote closes the text and opens it again.
      while (at != end && *at == '"') at = std::min(std::find(at + 1, end, '"'), end - 1) + 1;
    }
    while (at != end && *at != separator) ++at;
    std::string_view field = trimmed({start, at});
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"')
      field = trimmed(field.substr(1, field.size() - 2));
    fields_.push_back(field);
    if (at == end) return;
    ++at;
  }
}

bool TableReader::next_row() {
  while (const auto line = next_line()) {
    if (line->empty() || line->front() == '#') continue;
    split(*line);
    const auto is_empty = [](std::string_view field) { return field.empty(); };
    if (std::ranges::all_of(fields_, is_empty)) continue;
    if (fields_.size() < header_.size() ||
        !std::all_of(fields_.begin() + std::ssize(header_), fields_.end(), is_empty)) {
      fail(fmt::format("the row has {} fields and the header {}", fields_.size(), header_.size()));
    }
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
    reject(column, field.find(decimal_mark_ == ',' ? '.' : ',') == std::string_view::npos
                       ? "a finite number"
                       : "a number with one decimal mark throughout the file and no thousands separator");
  }
  return value;
}

std::int64_t TableReader::integer(int column) const {
  std::string_view field = fields_[column];
  const bool is_negative = field.starts_with('-');
  if (is_negative || field.starts_with('+')) field.remove_prefix(1);
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), size);
  // Data frames write whole numbers as 12.0. Three zeros could be a thousand, and 1.2e17 has lost its digits.
  const std::string_view rest(end, field.data() + field.size());
  const bool is_whole = rest.empty() || ((rest.front() == '.' || rest.front() == ',') && rest.size() != 4 &&
                                         rest.find_first_not_of('0', 1) == std::string_view::npos);
  if (error != std::errc{} || !is_whole || (is_negative && size > std::uint64_t{1} << 63))
    reject(column, "a whole number of 64 bits in plain digits");
  return static_cast<std::int64_t>(is_negative ? 0 - size : size);
}

void TableReader::reject(int column, std::string_view expected) const {
  fail(fmt::format("{} is '{}', not {}", printable(header_[column]), printable(fields_[column]), expected));
}

void TableReader::fail_at(std::size_t line, std::string_view cause) const {
  throw EventError(fmt::format("{}:{}: {}", name_, line, cause));
}

}  // namespace sagitta
