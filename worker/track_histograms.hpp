#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "common/event/result_columns.hpp"
#include "common/event/units.hpp"
#include "proto/cluster.pb.h"

namespace sagitta::worker {

/// Tracks are counted where they are found, so that the master only has to add up bins.
class TrackHistograms {
 public:
  void add(const ResultColumns& found) {
    is_empty_ = is_empty_ && found.track_count == 0;
    for (std::size_t row = 0; row < found.track_count; ++row) {
      const Track track = found.track(row);
      for (std::size_t index = 0; index < kAxes.size(); ++index) {
        const Axis& axis = kAxes[index];
        const float bins_per_unit = kBins / (axis.high - axis.low);
        const float value = axis.value_of(track);
        if (!std::isfinite(value)) continue;
        // A value on a bound belongs to the bin below, as in Prometheus.
        const float from_top = std::clamp((axis.high - value) * bins_per_unit + 1, 0.0F, kBins + 1.0F);
        ++filled_[index].counts[kBins + 1 - static_cast<int>(from_top)];
        filled_[index].sum += value;
      }
    }
  }

  void move_to(proto::Report& report) {
    if (std::exchange(is_empty_, true)) return;
    for (std::size_t index = 0; index < kAxes.size(); ++index) {
      const Axis& axis = kAxes[index];
      const Filled filled = std::exchange(filled_[index], {});
      proto::Histogram& histogram = *report.add_histograms();
      histogram.set_name(axis.name);
      histogram.set_title(axis.title);
      for (int bin = 0; bin <= kBins; ++bin)
        histogram.add_bounds((double{axis.low} * (kBins - bin) + double{axis.high} * bin) / kBins);
      histogram.mutable_counts()->Add(filled.counts.begin(), filled.counts.end());
      histogram.set_sum(filled.sum);
    }
  }

 private:
  static constexpr int kBins = 32;

  struct Axis {
    const char* name;
    const char* title;
    float low, high;
    float (*value_of)(const Track&);
  };

  struct Filled {
    std::array<std::uint64_t, kBins + 2> counts;  ///< with one for either side
    double sum;
  };

  static constexpr std::array<Axis, 7> kAxes{{
      {"track_pt", "pT (GeV)", 0, 16, [](const Track& track) { return 1 / std::abs(track.parameters[kQOverPt]); }},
      {"track_eta", "eta", -6, 6, [](const Track& track) { return track.parameters[kEta]; }},
      {"track_phi", "phi (rad)", -kPi, kPi, [](const Track& track) { return track.parameters[kPhi]; }},
      {"track_d0", "d0 (mm)", -2, 2, [](const Track& track) { return track.parameters[kD0]; }},
      {"track_z0", "z0 (mm)", -200, 200, [](const Track& track) { return track.parameters[kZ0]; }},
      {"track_chi2_per_ndf", "chi2 / ndf", 0, 4,
       [](const Track& track) { return track.chi2 / static_cast<float>(track.ndf); }},
      {"track_hits", "hits on a track", 0, 32, [](const Track& track) { return static_cast<float>(track.hit_count); }},
  }};

  std::array<Filled, kAxes.size()> filled_{};
  bool is_empty_ = true;
};

}  // namespace sagitta::worker
