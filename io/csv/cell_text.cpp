#include "io/csv/cell_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

namespace sagitta {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// Removes a sign, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(digits.size());
  return digits;
}

template <class Number>
std::optional<Number> parsed(std::string_view digits) {
  Number value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return error == std::errc{} && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
}

/// From 2^53 on, a double stands for its neighbours too. Any other integer cannot have come from one.
bool may_be_rounded(std::uint64_t size) {
  constexpr std::uint64_t kFirstShared = std::uint64_t{1} << std::numeric_limits<double>::digits;
  return size >= kFirstShared && size / (size & (0 - size)) < kFirstShared;
}

/// Moves the decimal mark within the text, so that nothing is rounded.
std::optional<std::uint64_t> whole_size(std::string_view text, char decimal_mark) {
  constexpr std::size_t kGroupOfThousands = 3;
  const std::string_view before = take_digits(text);
  const char mark = text.starts_with('.') || text.starts_with(',') ? text.front() : '\0';
  if (mark != 0) text.remove_prefix(1);
  const std::string_view after = take_digits(text);
  if (before.empty()) return std::nullopt;

  std::ptrdiff_t whole_digits = std::ssize(before);
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const bool is_negative = take_sign(text);
    const auto exponent = parsed<std::uint16_t>(text);
    if (!exponent) return std::nullopt;
    whole_digits += is_negative ? -*exponent : *exponent;
  } else {
    const bool may_be_thousands = mark != decimal_mark && after.size() == kGroupOfThousands &&
                                  before.size() <= kGroupOfThousands && before != "0";
    if (!text.empty() || may_be_thousands) return std::nullopt;
  }
  std::string digits = std::string(before).append(after);
  // The digits of 1.23e17 end before its units. But R writes 100000 as 1e+05, and no program rounds to so few digits.
  constexpr std::size_t kMostDigitsOfRound = 2;
  constexpr std::ptrdiff_t kLongestRound = 9;
  if (digits.size() <= kMostDigitsOfRound && whole_digits <= kLongestRound) digits.resize(kLongestRound, '0');
  if (whole_digits < 1 || whole_digits > std::ssize(digits) ||
      digits.find_first_not_of('0', whole_digits) != std::string::npos) {
    return std::nullopt;
  }
  const auto size = parsed<std::uint64_t>(std::string_view(digits).substr(0, whole_digits));
  return size && may_be_rounded(*size) ? std::nullopt : size;
}

}  // namespace

std::string canonical_name(std::string_view heading) {
  std::string name;
  for (const char letter : heading) name += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const std::string_view unit : {"[mm]", "(mm)", "_mm", "[t]", "(t)"}) {
    if (name.ends_with(unit)) name.resize(name.size() - unit.size());
  }
  name = trimmed(name);
  std::ranges::replace_if(name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return name;
}

bool is_event_name(std::string_view name) {
  static constexpr std::array<std::string_view, 9> kEndings{"", "id", "n", "nr", "no", "num", "number", "idx", "index"};
  std::string word(name);
  std::erase_if(word, [](char letter) { return letter == '_' || letter == '.'; });
  return std::ranges::any_of(std::array{"event", "evt", "ievent", "ievt", "run"}, [&](std::string_view stem) {
    return word.starts_with(stem) && std::ranges::contains(kEndings, std::string_view(word).substr(stem.size()));
  });
}

std::vector<int> event_columns(std::span<const std::string> header) {
  // In a table from uproot or Awkward Array, an entry with subentries is an event. Without them it is a row.
  const bool has_subentries = std::ranges::contains(header, "subentry");
  std::vector<int> places;
  for (int place = 0; place < std::ssize(header); ++place) {
    if (is_event_name(header[place]) || (has_subentries && header[place] == "entry")) places.push_back(place);
  }
  return places;
}

bool looks_like_number(std::string_view text) {
  return has_any(text, kDigits) && text.find_first_not_of("0123456789+-.,eE") == std::string_view::npos;
}

std::optional<std::int64_t> whole_number(std::string_view text, char decimal_mark) {
  const bool is_negative = take_sign(text);
  auto size = parsed<std::uint64_t>(text);
  if (!size) size = whole_size(text, decimal_mark);
  if (!size || (is_negative && *size > std::uint64_t{1} << 63)) return std::nullopt;
  return static_cast<std::int64_t>(is_negative ? 0 - *size : *size);
}

bool starts_with_spreadsheet_error(std::span<const std::string_view> cells, std::size_t columns) {
  // In every language an error is one word in capitals, and most have a mark: #N/A, #DIV/0!, #NAME?, but #NV.
  // A number too wide for its cell becomes ####.
  const std::string_view word = cells.front().substr(1);
  if (word.starts_with("N/A")) return true;  // some programs add the reason
  if (word.empty() || has_any(word, " \t") || looks_like_number(word)) return false;
  const auto has = [&](auto is_such) { return std::ranges::any_of(word, is_such); };
  const bool has_small_letter = has([](char letter) { return letter >= 'a' && letter <= 'z'; });
  const bool has_capital = has([](unsigned char letter) { return (letter >= 'A' && letter <= 'Z') || letter > '~'; });
  const bool has_mark = word.ends_with('!') || word.ends_with('?') || has_any(word, "/");
  if (has_capital && has_mark && !has_small_letter) return true;

  // Any other word could start a comment, unless the rest of a row follows it.
  const auto values = static_cast<std::size_t>(std::ranges::count_if(
      cells.subspan(1), [](std::string_view cell) { return looks_like_number(cell) || cell.starts_with('#'); }));
  return cells.size() >= columns && 2 * values >= columns - 1 && (!has_small_letter || values + 1 == columns);
}

}  // namespace sagitta
