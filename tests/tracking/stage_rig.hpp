// Runs single stages on one event, with one lane as a GPU thread does. The back ends' tests hold the other widths to
// the same bits.
#pragma once

#include <algorithm>
#include <numeric>

#include "tests/tracking/exact_tracks.hpp"
#include "tracking/backends/job_layout.hpp"
#include "tracking/binning/binning.hpp"
#include "tracking/data/lists.hpp"

namespace sagitta::tracking::single_lane {

inline TrackState state_of(const ExactHelix& helix) {
  const auto real = [](double value) { return Real(static_cast<float>(value)); };
  return {{real(helix.start[0]), real(helix.start[1]), real(helix.start[2])},
          real(std::cos(helix.phi)),
          real(std::sin(helix.phi)),
          real(helix.slope),
          real(helix.q_over_pt),
          real(kTestBend),
          {}};
}

inline double distance(const Point& point, const Place& place) {
  return std::hypot(point.x.v - place[0], point.y.v - place[1], point.z.v - place[2]);
}

inline constexpr Mask kLane{true};

/// An event whose hits are binned, at the start of the first pass.
class StageRig {
 public:
  StageRig(const Detector& detector, Hits hits, const Search& search = {})
      : plan(detector, search), hits_(std::move(hits)) {
    const JobLayout layout(plan, shape_of(hits_.columns()), 1);
    memory_.resize(layout.input_bytes() + layout.work_bytes());
    layout.write_input(hits_.columns(), memory_.data());
    job = layout.job_at(memory_.data(), memory_.data() + layout.input_bytes(), plan.tables());
    bin_hits(*this, job.tables);
    step.pass = job.tables.passes[0];
  }

  template <class Stage>
  void run(Step at) {
    for (int item = 0, size = Stage::size(job, at); item < size; ++item) {
      if constexpr (requires { typename Stage::Scratch; }) {
        typename Stage::Scratch scratch;
        Stage::run(job, at, item, item + 1, scratch);
      } else {
        Stage::run(job, at, item, item + 1);
      }
    }
  }
  template <class... Stages>
  void run() {
    (run<Stages>(step), ...);
  }
  template <class List>
  void sum_up(Step at) const {
    std::exclusive_scan(List::counts(job), List::counts(job) + List::size(job, at), List::counts(job), 0);
  }

  void choose_pass(Method method) { step.pass = *std::ranges::find(job.tables.passes, method, &Pass::method); }

  /// Between a hit's id and its place among the binned hits.
  [[nodiscard]] int id_of(int hit) const { return static_cast<int>(hits_.id[job.work.source[hit]]); }
  [[nodiscard]] int hit_with(int id) const {
    int hit = 0;
    while (id_of(hit) != id) ++hit;
    return hit;
  }
  [[nodiscard]] Counters& counters() const { return *job.work.counters; }

  /// Of the hits with these ids, from the outside in. Returns its place.
  int add_candidate(const std::vector<int>& ids, float score, int id, float q_over_pt = 1) {
    const int place = counters().candidates++;
    const auto length = static_cast<int>(ids.size());
    job.work.candidates[place] = {.score = score, .q_over_pt = q_over_pt, .id = id, .entries = length, .hits = length};
    std::ranges::transform(ids, entries_of(job, place), [&](int hit_id) { return hit_with(hit_id); });
    return place;
  }

  Plan plan;
  Job job{};
  Step step;

 private:
  Hits hits_;
  std::vector<std::byte> memory_;
};

}  // namespace sagitta::tracking::single_lane
