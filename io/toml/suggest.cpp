#include "io/toml/suggest.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace sagitta {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const std::size_t changed = diagonal + (std::tolower(letter) == to[i] ? 0 : 1);
      diagonal = std::exchange(row[i + 1], std::min({changed, row[i] + 1, row[i + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view typed, std::span<const std::string_view> choices) {
  const auto distance = [&](std::string_view choice) { return edit_distance(typed.substr(0, 64), choice); };
  const auto nearest = std::ranges::min_element(choices, {}, distance);
  if (nearest == choices.end() || distance(*nearest) > std::min<std::size_t>(2, nearest->size() / 2)) return "";
  return " (did you mean '" + std::string(*nearest) + "'?)";
}

}  // namespace sagitta
