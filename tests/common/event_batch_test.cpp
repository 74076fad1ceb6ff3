#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "common/wire/work_order.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::testing {
namespace {

std::vector<std::vector<std::byte>> contents_of(const HitColumns& hits) {
  std::vector<std::vector<std::byte>> columns;
  for_each_column(hits, [&](HitColumn /*column*/, auto values) {
    columns.emplace_back(std::as_bytes(values).begin(), std::as_bytes(values).end());
  });
  return columns;
}

/// With these columns, which overlap in `values`.
HitColumns event_over(const std::vector<float>& values, std::size_t size, ColumnSet columns) {
  HitColumns hits;
  for_each_column(hits, [&]<class Value>(HitColumn column, std::span<const Value>& own) {
    if ((columns & column) != 0) own = {reinterpret_cast<const Value*>(values.data()) + column, size};
  });
  return hits;
}

EventBatch through_the_wire(EventBatch batch) {
  proto::Order order;
  for (std::size_t event = 0; event < batch.size(); ++event) order.mutable_events()->add_ids(event);
  return open_order(seal_order(std::move(batch), order)).batch;
}

TEST(EventBatch, EventsWithAnyColumnsCrossTheWireUnchanged) {
  std::vector<float> values(1000);
  std::iota(values.begin(), values.end(), 0.0F);
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<HitColumns> events(random() % 6);
    EventBatch sent;
    for (HitColumns& event : events) {
      const std::size_t size = random() % 4 * 17;
      sent.add(event = event_over(values, size, (random() & kAllColumns) | kRequiredColumns));
    }
    const EventBatch received = through_the_wire(std::move(sent));
    ASSERT_EQ(received.size(), events.size());
    for (std::size_t event = 0; event < events.size(); ++event)
      ASSERT_EQ(contents_of(received[event]), contents_of(events[event]));
  }
}

TEST(EventBatch, PositionsAloneAreTheBytesOfTheFirstProtocol) {
  const std::vector<float> values{1, 2, 3, 4, 5, 6};
  EventBatch batch;
  batch.add({std::span(values).first(2), std::span(values).subspan(2, 2), std::span(values).last(2)});
  proto::Events message;
  EXPECT_EQ(put(std::move(batch), message), std::string(reinterpret_cast<const char*>(values.data()), 24));
  EXPECT_EQ(message.columns_size(), 0);
}

TEST(EventBatch, ListsThatDoNotDescribeTheBytesAreRefused) {
  const auto is_taken = [](std::size_t bytes, const std::vector<std::uint32_t>& hits,
                           const std::vector<ColumnSet>& columns) {
    return EventBatch::of_bytes(std::string(bytes, '\0'), bytes, hits, columns).has_value();
  };
  EXPECT_TRUE(is_taken(40, {2, 2}, {kPositionColumns, kRequiredColumns}));
  EXPECT_FALSE(is_taken(40, {2, 2}, {}));
  EXPECT_FALSE(is_taken(40, {2, 2}, {kPositionColumns}));
  EXPECT_FALSE(is_taken(16, {2}, {kXColumn | kZColumn}));
  EXPECT_FALSE(is_taken(24, {2}, {kRequiredColumns | (kAllColumns + 1)}));
  EXPECT_FALSE(is_taken(0, {1U << 30}, {kPositionColumns | kTimeColumn}));
}

TEST(EventBatch, AnEventKeepsItsBatchAliveAndColumnsThatTheDetectorDoesNotUseChangeNothing) {
  const Sample sample{"toy", "toy", {.tracks = 50}};
  const Hits hits = sample.simulate(1).hits;
  const SharedHits received = [&] {
    HitColumns wide = hits.columns();
    wide.local0 = wide.time = hits.x;
    EventBatch batch;
    batch.add(wide);
    return through_the_wire(std::move(batch))[0];
  }();
  const auto plan = plan_for(detector_named("toy"));
  EXPECT_TRUE(
      identical(cpu::CpuDevice().reconstruct(plan, received), cpu::CpuDevice().reconstruct(plan, hits.columns())));
}

TEST(ResultColumns, CrossTheWireUnchangedAndAreCheckedThere) {
  const Hits hits = Sample{"toy", "toy", {.tracks = 50, .displaced_jets = 1}}.simulate(1).hits;
  const Reconstruction found =
      cpu::CpuDevice().reconstruct(plan_for(detector_named("toy"), {.displaced = true}), hits.columns());
  ASSERT_GT(found.vertices.size(), 1);
  proto::Result message;
  put({7, EventResult(found)}, message);
  EventResult received = result_of(message, nullptr, hits.size());
  EXPECT_EQ(received.columns().track_hits.data(), message.tracks().hits().data());
  EXPECT_TRUE(identical(std::move(received).take_outcome(), Outcome(found)));
  EXPECT_TRUE(result_of(message, nullptr, 10).error());
  message.mutable_tracks()->mutable_ndf()->RemoveLast();
  EXPECT_TRUE(result_of(message, nullptr, hits.size()).error());
}

}  // namespace
}  // namespace sagitta::testing
