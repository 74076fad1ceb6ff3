#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "common/wire/event_message.hpp"
#include "common/wire/result_message.hpp"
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

std::vector<SharedHits> through_the_wire(const std::vector<HitColumns>& events) {
  proto::Events header;
  Payload sent;
  for (const HitColumns& hits : events) put({0, shape_of(hits), {}, packed({hits})}, header, sent);
  Payload received;
  for (const SharedBytes& frame : sent.frames()) received.append(copy_of(frame.view));
  std::vector<SharedHits> arrived;
  for (const auto all = events_of(header, std::move(received));
       const WireEvent& event : all.value_or(std::vector<WireEvent>{}))
    arrived.push_back(unpacked(event.shape, event.bytes));
  return arrived;
}

TEST(EventBatch, EventsWithAnyColumnsCrossTheWireUnchanged) {
  std::vector<float> values(5000);
  std::iota(values.begin(), values.end(), 0.0F);
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<HitColumns> events(random() % 6);
    for (HitColumns& event : events) {
      const std::size_t size = random() % 4 * (random() % 2 == 0 ? 17 : 1017);
      event = event_over(values, size, (random() & kAllHitColumns) | kRequiredHitColumns);
    }
    const std::vector<SharedHits> received = through_the_wire(events);
    ASSERT_EQ(received.size(), events.size());
    for (std::size_t event = 0; event < events.size(); ++event)
      ASSERT_EQ(contents_of(received[event]), contents_of(events[event]));
  }
}

TEST(EventBatch, PositionsAloneAreTheBytesOfTheFirstProtocol) {
  const std::vector<float> values{1, 2, 3, 4, 5, 6};
  const HitColumns hits{std::span(values).first(2), std::span(values).subspan(2, 2), std::span(values).last(2)};
  EXPECT_EQ(packed({hits}).view, std::string_view(reinterpret_cast<const char*>(values.data()), 24));
}

TEST(EventBatch, AnEventThatIsOneRunTravelsWithoutACopy) {
  const std::vector<float> column(10'000, 1);
  const HitColumns apart{column, column, column};
  const SharedHits hits = unpacked(shape_of(apart), packed({apart}));
  proto::Events header;
  Payload payload;
  put({0, shape_of(hits), {}, packed(hits)}, header, payload);
  EXPECT_EQ(static_cast<const void*>(payload.frames().at(0).view.data()), hits.x.data());
}

TEST(Payload, JoinsNeighboursAndSmallFramesAndGivesNoItemAcrossTwo) {
  const SharedBytes large = share(std::string(100'000, 'x'));
  Payload payload;
  for (const SharedBytes& item : {large.part(0, 60'000), large.part(60'000, 40'000), share("ab"), share("cd")})
    payload.append(item);
  const std::vector<SharedBytes> frames = payload.frames();
  ASSERT_EQ(frames.size(), 2);
  EXPECT_EQ(frames[0].owner, large.owner);
  EXPECT_EQ(frames[1].view, "abcd");
  EXPECT_TRUE(payload.take(99'999));
  EXPECT_FALSE(payload.take(2));
}

TEST(EventBatch, ListsThatDoNotDescribeTheBytesAreRefused) {
  const auto is_taken = [](std::size_t bytes, const std::vector<std::uint32_t>& hits,
                           const std::vector<ColumnSet>& columns) {
    proto::Events header;
    header.mutable_ids()->Resize(static_cast<int>(hits.size()), 0);
    header.mutable_hit_counts()->Add(hits.begin(), hits.end());
    header.mutable_columns()->Add(columns.begin(), columns.end());
    Payload payload;
    payload.append(share(std::string(bytes, '\0')));
    return events_of(header, payload).has_value();
  };
  EXPECT_TRUE(is_taken(40, {2, 2}, {kPositionColumns, kRequiredHitColumns}));
  EXPECT_FALSE(is_taken(40, {2, 2}, {}));
  EXPECT_FALSE(is_taken(40, {2, 2}, {kPositionColumns}));
  EXPECT_FALSE(is_taken(16, {2}, {kXColumn | kZColumn}));
  EXPECT_FALSE(is_taken(24, {2}, {kRequiredHitColumns | (kAllHitColumns + 1)}));
  EXPECT_FALSE(is_taken(0, {1U << 30}, {kPositionColumns | kTimeColumn}));
}

TEST(EventBatch, AnEventKeepsItsBatchAliveAndColumnsThatTheDetectorDoesNotUseChangeNothing) {
  const Sample sample{"toy", "toy", {.tracks = 50}};
  const Hits hits = sample.simulate(1).hits;
  const SharedHits received = [&] {
    HitColumns wide = hits.columns();
    wide.var_local0 = wide.time = hits.x;
    return through_the_wire({wide}).at(0);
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
  proto::Result header;
  const Answer answer{7, EventResult(found)};
  put_header(answer, header);
  const WritableBytes lists = allocate_bytes(packed_size(header));
  pack(answer.result.columns(), lists.data);
  EventResult received = result_of(header, lists, hits.size());
  EXPECT_EQ(std::as_bytes(received.columns().track_hits).data() + received.columns().track_hits.size_bytes(),
            std::as_bytes(std::span(lists.view)).data() + lists.view.size());
  EXPECT_TRUE(identical(std::move(received).take_outcome(), Outcome(found)));
  EXPECT_TRUE(result_of(header, lists, 10).error());
  EXPECT_TRUE(result_of(header, lists.part(0, lists.view.size() - 4), hits.size()).error());
  put_inline(lists.view, header);
  EXPECT_TRUE(std::ranges::equal(header.tracks().hits(), answer.result.columns().track_hits));
  EXPECT_EQ(header.tracks().parameters_size(), 5 * found.tracks.size());
}

}  // namespace
}  // namespace sagitta::testing
