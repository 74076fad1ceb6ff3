// What the text of a table's cell means.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sagitta {

inline bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

inline bool has_any(std::string_view text, std::string_view letters) {
  return text.find_first_of(letters) != std::string_view::npos;
}

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// "Hit ID" is hit_id, and "X [mm]" is x.
std::string canonical_name(std::string_view heading);

/// Whether a canonical name is that of an event's or run's number, such as event, evt_no or eventid.
bool is_event_name(std::string_view name);
/// The places, among canonical names, of the columns that number events.
std::vector<int> event_columns(std::span<const std::string> header);

/// Whether it has only a number's signs, with either decimal mark.
bool looks_like_number(std::string_view text);

/// The one integer from -2^63 to 2^64 - 1 that the text names, as 12, 12.0 or 1.20e+01; from 2^63 on it wraps. Nothing
/// if it has a fraction or may have lost digits. `decimal_mark` is 0 if the table's is not known.
std::optional<std::int64_t> whole_number(std::string_view text, char decimal_mark);

/// Whether a line that starts with # is a row whose first cell is a spreadsheet's error, and so no comment.
bool starts_with_spreadsheet_error(std::span<const std::string_view> cells, std::size_t columns);

}  // namespace sagitta
