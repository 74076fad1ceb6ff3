#include "common/event/hit_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <compare>
#include <limits>
#include <numeric>

namespace sagitta {
namespace {

using Order = std::vector<std::int32_t>;

/// Gives ids of either kind a signed number that sorts as they do.
auto rank_in(const Hits& hits) {
  return [flip = hits.ids_are_unsigned ? std::numeric_limits<std::int64_t>::min() : 0](std::int64_t id) {
    return id ^ flip;
  };
}

/// Ids are mostly distinct and close together, and then each has its place without a comparison. Else it is empty.
Order order_by_placing(const Hits& hits) {
  const std::vector<std::int64_t>& ids = hits.id;
  constexpr std::size_t kMostPlacesPerHit = 8;
  constexpr std::int32_t kVacant = -1;
  const auto [lowest, highest] = std::ranges::minmax(ids, {}, rank_in(hits));
  const auto place_of = [first = lowest](std::int64_t id) {
    return static_cast<std::uint64_t>(id) - static_cast<std::uint64_t>(first);
  };
  if (place_of(highest) >= kMostPlacesPerHit * ids.size()) return {};
  Order places(place_of(highest) + 1, kVacant);
  for (std::int32_t row = 0; row < std::ssize(ids); ++row) places[place_of(ids[row])] = row;
  std::erase(places, kVacant);
  if (places.size() < ids.size()) return {};
  return places;
}

Order order_by_comparing(const Hits& hits) {
  Order order(hits.size());
  std::iota(order.begin(), order.end(), 0);
  const auto rank = rank_in(hits);
  std::ranges::sort(order, [&](std::int32_t one, std::int32_t other) {
    std::weak_ordering relation = rank(hits.id[one]) <=> rank(hits.id[other]);
    // Unlike <, this also orders a NaN, for which the event fails later.
    for (const std::vector<float>* column : {&hits.x, &hits.y, &hits.z}) {
      if (std::is_eq(relation)) relation = std::weak_order((*column)[one], (*column)[other]);
    }
    return std::is_lt(relation);
  });
  return order;
}

/// For each row, how often the ids have fallen before it.
std::vector<std::int32_t> falls_before(const Hits& hits) {
  const auto rank = rank_in(hits);
  std::vector<std::int32_t> falls(hits.size());
  for (std::size_t row = 1; row < hits.size(); ++row)
    falls[row] = falls[row - 1] + (rank(hits.id[row]) < rank(hits.id[row - 1]) ? 1 : 0);
  return falls;
}

/// Ids that come again after a fall are a second event's, if no strip could join their points or if the lowest do.
std::optional<std::pair<std::int32_t, std::int32_t>> restart_of(const Hits& hits, const Order& order) {
  constexpr float kLongestStrip = 300;     // mm; sensors are cut from wafers of 200 mm, and some are joined in pairs
  constexpr int kLowestIds = 8;            // too many for most to lie where sensors overlap
  constexpr std::size_t kRowsPerFall = 4;  // shuffled ids fall at every second row, and show nothing
  const std::vector<std::int32_t> falls = falls_before(hits);
  if (falls.back() * kRowsPerFall > hits.size()) return std::nullopt;
  std::optional<std::pair<std::int32_t, std::int32_t>> lowest;
  int ids = 0;
  int lowest_again = 0;
  for (auto first = order.begin(); first != order.end(); ++ids) {
    const auto last =
        std::find_if(first, order.end(), [&](std::int32_t row) { return hits.id[row] != hits.id[*first]; });
    const auto [one, other] = std::ranges::minmax(std::span(first, last));
    first = last;
    if (falls[one] == falls[other]) continue;
    if (std::hypot(hits.x[one] - hits.x[other], hits.y[one] - hits.y[other], hits.z[one] - hits.z[other]) >
        kLongestStrip)
      return std::pair(one, other);
    if (ids < kLowestIds && lowest_again++ == 0) lowest = {one, other};
  }
  return 2 * lowest_again > std::min(ids, kLowestIds) ? lowest : std::nullopt;
}

template <class Value>
std::vector<Value> picked(const std::vector<Value>& column, const Order& order) {
  std::vector<Value> values(order.size());
  std::ranges::transform(order, values.begin(), [&](std::int32_t row) { return column[row]; });
  return values;
}

}  // namespace

bool are_consecutive(HitIds ids) {
  if (ids.values.empty() || ids.values.back() < ids.values.front()) return false;
  // Without a branch it runs on vectors.
  std::uint64_t differences = 0;
  auto expected = static_cast<std::uint64_t>(ids.values.front());
  for (const std::int64_t id : ids.values) differences |= static_cast<std::uint64_t>(id) ^ expected++;
  return differences == 0;
}

std::vector<std::int32_t> order_by_id(const Hits& hits) {
  Hits::for_each_optional_column([&](const char* name, auto column) {
    if (const std::size_t rows = (hits.*column).size(); rows != 0 && rows != hits.size())
      throw EventError(fmt::format("the event has {} rows, but {} of {}", hits.size(), rows, name));
  });
  if (hits.are_cells) return {};
  if (hits.x.size() != hits.size() || hits.y.size() != hits.size() || hits.z.size() != hits.size()) {
    throw EventError(fmt::format("the event has {} ids, {} x, {} y and {} z; each hit needs one of each", hits.size(),
                                 hits.x.size(), hits.y.size(), hits.z.size()));
  }
  if (are_consecutive(hits.ids()) ||
      std::ranges::adjacent_find(hits.id, std::greater_equal{}, rank_in(hits)) == hits.id.end())
    return {};
  Order order = order_by_placing(hits);
  if (order.empty()) order = order_by_comparing(hits);
  return order;
}

std::optional<std::pair<std::int32_t, std::int32_t>> repeated_id(const Hits& hits,
                                                                 const std::vector<std::int32_t>& order,
                                                                 bool may_share) {
  const auto twice = std::ranges::adjacent_find(order, {}, [&](std::int32_t row) { return hits.id[row]; });
  if (twice == order.end()) return std::nullopt;
  if (may_share) return restart_of(hits, order);
  return std::minmax(twice[0], twice[1]);
}

Hits rearranged(const Hits& hits, const std::vector<std::int32_t>& order) {
  Hits sorted{picked(hits.id, order), picked(hits.x, order), picked(hits.y, order),
              picked(hits.z, order),  hits.ids_are_unsigned, hits.was_given_z};
  Hits::for_each_optional_column([&](const char* /*name*/, auto column) {
    if (!(hits.*column).empty()) sorted.*column = picked(hits.*column, order);
  });
  return sorted;
}

}  // namespace sagitta
