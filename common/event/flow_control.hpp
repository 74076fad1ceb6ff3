// The one rule of flow control, used at every hop.
#pragma once

#include <algorithm>
#include <cstddef>

#include "common/event/event_batch.hpp"

namespace sagitta {

/// Of a hit with x, y and z alone.
inline constexpr std::size_t kBytesPerHit = 3 * sizeof(float);

/// An event costs something however few its hits.
inline std::size_t weight_of(EventShape shape) { return std::max<std::size_t>(shape.bytes(), 1024); }
inline std::size_t weight_of(const HitColumns& hits) { return weight_of(shape_of(hits)); }

/// An amount of events: the credit that a hop grants, or what is on its way against that credit.
struct Load {
  std::size_t events = 0;
  std::size_t bytes = 0;

  void add(std::size_t weight) { ++events, bytes += weight; }
  void remove(std::size_t weight) { --events, bytes -= weight; }
  void add(const Load& other, std::size_t times = 1) { events += times * other.events, bytes += times * other.bytes; }

  /// Large events are limited by their number and small ones by their bytes, so neither leaves a device waiting.
  [[nodiscard]] bool is_within(const Load& credit) const { return events < credit.events || bytes < credit.bytes; }
};

}  // namespace sagitta
