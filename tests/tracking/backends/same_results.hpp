#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::testing {

inline std::vector<HitColumns> columns_of(const std::vector<Hits>& events) {
  std::vector<HitColumns> columns(events.size());
  std::ranges::transform(events, columns.begin(), &Hits::columns);
  return columns;
}

inline std::vector<HitColumns> columns_of(const std::vector<SharedHits>& events) {
  return {events.begin(), events.end()};
}

template <class Event = Hits>
void expect_same(tracking::Device& device, const std::shared_ptr<const tracking::Plan>& plan,
                 const std::vector<Event>& events) {
  const auto outcomes = device.reconstruct(plan, columns_of(events));
  const auto expected = cpu::CpuDevice().reconstruct(plan, columns_of(events));
  for (std::size_t event = 0; event < events.size(); ++event)
    EXPECT_TRUE(identical(outcomes[event], expected[event])) << device.name() << " event " << event;
}

}  // namespace sagitta::testing
