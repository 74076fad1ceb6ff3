#include <gtest/gtest.h>

#include <map>
#include <random>

#include "tests/support/files.hpp"
#include "tests/support/finding.hpp"
#include "tests/tracking/backends/same_results.hpp"
#include "tracking/backends/cuda/gpus.hpp"

namespace sagitta::testing {
namespace {

/// A module's id, channel1 and channel0, and the cell's value.
using CellValues = std::map<std::tuple<std::uint64_t, int, int>, float>;

Hits cells_of(const CellValues& values) {
  Hits cells{.are_cells = true};
  for (const auto& [place, value] : values) {
    cells.geometry_id.push_back(std::get<0>(place));
    cells.channel1.push_back(std::get<1>(place)), cells.channel0.push_back(std::get<2>(place));
    cells.value.push_back(value);
  }
  return cells;
}

struct FilledCluster {
  std::uint64_t module;
  int cells = 0;
  double weight = 0, channel0 = 0, channel1 = 0;
};

std::vector<FilledCluster> flood_fill(CellValues left) {
  std::vector<FilledCluster> clusters;
  while (!left.empty()) {
    FilledCluster& cluster = clusters.emplace_back(FilledCluster{std::get<0>(left.begin()->first)});
    for (std::vector open{left.begin()->first}; !open.empty();) {
      const auto cell = left.extract(open.back());
      open.pop_back();
      if (!cell) continue;
      const auto [module, channel1, channel0] = cell.key();
      const double value = cell.mapped();
      ++cluster.cells, cluster.weight += value;
      cluster.channel0 += value * channel0, cluster.channel1 += value * channel1;
      for (int step = 0; step < 9; ++step) open.emplace_back(module, channel1 + step / 3 - 1, channel0 + step % 3 - 1);
    }
  }
  return clusters;
}

class Clustering : public ::testing::Test {
 protected:
  /// In the corners of a few pixel modules, which have 400 by 800 channels.
  CellValues random_cells(double occupancy) {
    CellValues values;
    for (const int row : {0, 1, 50}) {
      for (int cell = 0; cell < 40 * 40; ++cell) {
        if (std::uniform_real_distribution<>()(random_) > occupancy) continue;
        values[{detector_.modules->modules[row].id, (cell / 40 + 780) % 800, (cell % 40 + 380) % 400}] =
            std::uniform_real_distribution<float>(0.1F, 1)(random_);
      }
    }
    return values;
  }

  [[nodiscard]] SharedHits bound(Hits cells, const Hits& mask = {}) const {
    return HitBinder(detector_, mask).bind(std::make_shared<const Hits>(std::move(cells)));
  }
  [[nodiscard]] Clusters clusters_of(const HitColumns& cells) const {
    return cpu::CpuDevice().reconstruct(plan_, cells).clusters.value_or(Clusters{});
  }

  std::mt19937 random_{1};
  Detector detector_ = detector_named("staves");
  std::shared_ptr<const tracking::Plan> plan_ = plan_for(detector_);
};

TEST_F(Clustering, GivesTheClustersOfAFloodFillAtAnyOccupancy) {
  for (const double occupancy : {0.01, 0.1, 0.3, 0.42, 0.6, 1.0}) {
    const CellValues values = random_cells(occupancy);
    const std::vector<FilledCluster> expected = flood_fill(values);
    const Clusters found = clusters_of(bound(cells_of(values)));
    ASSERT_EQ(found.cells.size(), expected.size()) << occupancy;
    for (std::size_t index = 0; index < expected.size(); ++index) {
      const FilledCluster& cluster = expected[index];
      EXPECT_EQ(found.geometry_id[index], cluster.module);
      EXPECT_EQ(found.cells[index], cluster.cells);
      EXPECT_NEAR(found.local0[index], -10 + 0.05 * (cluster.channel0 / cluster.weight + 0.5), 1e-4);
      EXPECT_NEAR(found.local1[index], -20 + 0.05 * (cluster.channel1 / cluster.weight + 0.5), 1e-4);
    }
  }
}

TEST_F(Clustering, TangledClustersHaveTheSameBitsOnThreadsAndInKernels) {
  const std::vector events{bound(cells_of(random_cells(0.42))), bound(cells_of({})),
                           bound(cells_of(random_cells(0.2)))};
  cpu::CpuDevice threads;
  threads.set_threads(3);
  expect_same(threads, plan_, events);
  expect_same(*cuda::open_gpu(0), plan_, events);
}

TEST_F(Clustering, TheOrderOfCellsDoesNotMatter) {
  const Hits cells = cells_of(random_cells(0.3));
  Hits shuffled = cells;
  const auto shuffle = [](auto& column) { std::ranges::shuffle(column, std::mt19937(2)); };
  shuffle(shuffled.geometry_id), shuffle(shuffled.channel0), shuffle(shuffled.channel1), shuffle(shuffled.value);
  cpu::CpuDevice device;
  EXPECT_TRUE(identical(device.reconstruct(plan_, bound(shuffled)), device.reconstruct(plan_, bound(cells))));
}

TEST_F(Clustering, AMaskedChannelIsLeftOutOfItsCluster) {
  const std::uint64_t module = detector_.modules->modules[0].id;
  const Hits row = cells_of({{{module, 7, 1}, 1}, {{module, 7, 2}, 1}, {{module, 7, 3}, 1}});
  EXPECT_EQ(clusters_of(bound(row)).cells, std::vector{3});
  EXPECT_EQ(clusters_of(bound(row, cells_of({{{module, 7, 2}, 1}}))).cells, (std::vector{1, 1}));
}

TEST_F(Clustering, ACellOutsideItsGridOrOnNoModuleIsNamed) {
  const std::uint64_t module = detector_.modules->modules[0].id;
  const auto refusal = [&](const CellValues& values) {
    return message_of<EventError>([&] { return bound(cells_of(values)); });
  };
  EXPECT_TRUE(has(refusal({{{module, 800, 3}, 1}}), "(3, 800) is outside the grid of 400 by 800 of module"));
  EXPECT_TRUE(has(refusal({{{module, 0, -1}, 1}}), "(-1, 0) is outside"));
  EXPECT_TRUE(has(refusal({{{12345, 0, 0}, 1}}), "module 12345, which detector 'staves' does not have"));
}

// A program that speaks the protocol sends columns that nothing has checked.
TEST_F(Clustering, TheDeviceItselfRefusesUnsoundColumns) {
  using Column = std::vector<std::int32_t>;
  const auto refusal = [&](const Column& modules, const Column& channels) {
    return message_of<EventError>(
        [&] { return clusters_of({.module = modules, .channels = channels, .are_cells = true}); });
  };
  EXPECT_EQ(refusal({0, 1}, {5, 4}), "");
  EXPECT_TRUE(has(refusal({1, 0}, {4, 5}), "sorted"));
  EXPECT_TRUE(has(refusal({0, 0}, {5, 4}), "sorted"));
  EXPECT_TRUE(has(refusal({0, 1 << 30}, {4, 5}), "module"));
  EXPECT_TRUE(has(refusal({-1, 0}, {4, 5}), "module"));
  EXPECT_TRUE(has(refusal({0}, {400}), "grid"));
  EXPECT_TRUE(has(refusal({0}, {-1}), "grid"));
  EXPECT_TRUE(has(refusal({0, 0}, {65'535, 131'072}), "grid"));
}

// If each cell of the second row searched the first, this would take an hour.
TEST_F(Clustering, AMillionRepeatedCellsAreOneCluster) {
  const std::vector<std::int32_t> modules(1'000'000);
  std::vector<std::int32_t> channels(modules.size());
  std::fill(channels.begin() + 500'000, channels.end(), packed_channels(1, 1));
  EXPECT_EQ(clusters_of({.module = modules, .channels = channels, .are_cells = true}).cells, std::vector{1'000'000});
}

}  // namespace
}  // namespace sagitta::testing
