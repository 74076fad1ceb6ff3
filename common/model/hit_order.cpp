#include "common/model/hit_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <compare>
#include <numeric>

namespace sagitta {
namespace {

using Order = std::vector<std::int32_t>;

/// Ids are mostly distinct and close together, and then each has its place without a comparison. Else it is empty.
Order order_by_placing(const std::vector<std::int64_t>& ids) {
  constexpr std::size_t kMostPlacesPerHit = 8;
  constexpr std::int32_t kVacant = -1;
  const auto [lowest, highest] = std::ranges::minmax(ids);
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
  std::ranges::sort(order, [&](std::int32_t one, std::int32_t other) {
    std::weak_ordering relation = hits.id[one] <=> hits.id[other];
    // Unlike <, this also orders a NaN, for which the event fails later.
    for (const std::vector<float>* column : {&hits.x, &hits.y, &hits.z}) {
      if (std::is_eq(relation)) relation = std::weak_order((*column)[one], (*column)[other]);
    }
    return std::is_lt(relation);
  });
  return order;
}

template <class Value>
std::vector<Value> picked(const std::vector<Value>& column, const Order& order) {
  std::vector<Value> values(order.size());
  std::ranges::transform(order, values.begin(), [&](std::int32_t row) { return column[row]; });
  return values;
}

}  // namespace

bool has_consecutive_ids(const Hits& hits) {
  if (hits.id.empty() || hits.id.back() < hits.id.front()) return false;
  // Without a branch it runs on vectors.
  std::uint64_t differences = 0;
  auto expected = static_cast<std::uint64_t>(hits.id.front());
  for (const std::int64_t id : hits.id) differences |= static_cast<std::uint64_t>(id) ^ expected++;
  return differences == 0;
}

std::vector<std::int32_t> order_by_id(const Hits& hits) {
  if (hits.x.size() != hits.size() || hits.y.size() != hits.size() || hits.z.size() != hits.size()) {
    throw EventError(fmt::format("the event has {} ids, {} x, {} y and {} z; each hit needs one of each", hits.size(),
                                 hits.x.size(), hits.y.size(), hits.z.size()));
  }
  if (has_consecutive_ids(hits) || std::ranges::adjacent_find(hits.id, std::greater_equal{}) == hits.id.end())
    return {};
  Order order = order_by_placing(hits.id);
  if (order.empty()) order = order_by_comparing(hits);
  return order;
}

Hits rearranged(const Hits& hits, const std::vector<std::int32_t>& order) {
  return {picked(hits.id, order), picked(hits.x, order), picked(hits.y, order), picked(hits.z, order)};
}

}  // namespace sagitta
