#include "tests/benchmark/plain_transform.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace sagitta::testing {
namespace {

using plain::kBinsPerRadian;
using plain::kSide;
using Row = std::array<std::uint16_t, kSide>;

}  // namespace

// It is given the same vectors as Sagitta, so that the ratio is fair.
#ifdef __x86_64__
[[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#endif
static std::size_t sweep(const float* bins, const float* radii, std::size_t count) {
  std::array<Row, 3> window{};
  std::array<int, 512> targets{};
  std::size_t peaks = 0;
  for (int row = 0; row < kSide; ++row) {
    Row& newest = window[row % 3];
    newest.fill(0);
    for (std::size_t done = 0; done < count; done += targets.size()) {
      const std::size_t batch = std::min(targets.size(), count - done);
      for (std::size_t hit = 0; hit < batch; ++hit)
        targets[hit] = plain::bin_of(row, bins[done + hit], radii[done + hit]);
      for (std::size_t hit = 0; hit < batch; ++hit) ++newest[targets[hit]];
    }
    const Row& middle = window[(row + 2) % 3];
    const Row& oldest = window[(row + 1) % 3];
    int in_row = 0;
    for (int bin = 1; bin + 1 < kSide; ++bin)
      in_row += plain::is_peak(oldest.data(), middle.data(), newest.data(), bin) ? 1 : 0;
    peaks += in_row;
  }
  return peaks;
}

std::size_t count_plain_peaks(HitColumns hits) {
  std::vector<float> bins(hits.size());
  std::vector<float> radii(hits.size());
  for (std::size_t hit = 0; hit < hits.size(); ++hit) {
    bins[hit] = std::atan2(hits.y[hit], hits.x[hit]) * kBinsPerRadian + kSide;
    radii[hit] = std::sqrt(hits.x[hit] * hits.x[hit] + hits.y[hit] * hits.y[hit]);
  }
  return sweep(bins.data(), radii.data(), hits.size());
}

}  // namespace sagitta::testing
