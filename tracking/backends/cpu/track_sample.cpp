#include "tracking/backends/cpu/track_sample.hpp"

#include <algorithm>
#include <cmath>

#include "tracking/backends/cpu/pipeline_targets.hpp"
#include "tracking/backends/job_layout.hpp"
#include "tracking/fitting/inward_fit.hpp"

#include "tracking/geometry/surface_table.hpp"

namespace sagitta::cpu {
namespace {

namespace lanes = tracking::SAGITTA_LANES;

/// The hits of a fit's first layers only settle its start, and short tracks may be chance.
constexpr int kStartingLayers = 3;
constexpr int kFewestSampleHits = 5;
/// A track with a hit beyond this is left out. The hit may be another particle's, and the likelihood would jump where
/// the fit drops it.
constexpr float kWrongHitChi2 = 18;
/// A fit that diverges in a trial must not outweigh all others.
constexpr float kMostChi2 = 100;

struct FitCost {
  double cost = 0;
  float worst_chi2 = 0;
};

FitCost cost_of(const tracking::Job& job, int candidate) {
  FitCost sum;
  int layers = 0;
  int latest = -1;
  lanes::InwardFit(job, candidate, lanes::all_lanes_if(true)).run(true, [&](const lanes::InwardFit::Entry& entry) {
    if (entry.code.v < 0) return;
    layers += std::exchange(latest, entry.layer.v) != entry.layer.v ? 1 : 0;
    const float own = (std::min(entry.chi2.v, kMostChi2) - std::log(entry.weights.v)) / 2;
    sum.worst_chi2 = std::isfinite(own) ? std::max(sum.worst_chi2, entry.chi2.v) : INFINITY;
    if (layers > kStartingLayers && std::isfinite(own)) sum.cost += own;
  });
  return sum;
}

}  // namespace

void TrackSample::add(const HitColumns& event, std::size_t most) {
  if (event.size() == 0 || size_ >= most) return;
  const tracking::JobLayout layout(*plan_, shape_of(event), 1);
  Event& added = events_.emplace_back(Event{std::vector<std::byte>(layout.input_bytes() + layout.work_bytes())});
  layout.write_input(event, added.memory.data());
  added.job = layout.job_at(added.memory.data(), added.memory.data() + layout.input_bytes(), plan_->tables());
  const tracking::WorkControl control;
  vector_targets().front().reconstruct(added.job, {&control, nullptr});
  const tracking::Workspace& work = added.job.work;
  for (int track = 0; track < lanes::track_count(added.job) && size_ < most; ++track) {
    const Track& fitted = work.tracks[track];
    if (fitted.hit_count < kFewestSampleHits || std::abs(fitted.parameters[kQOverPt]) > plan_->tables().max_q_over_pt ||
        cost_of(added.job, work.accepted[track]).worst_chi2 > kWrongHitChi2)
      continue;
    ++size_;
    const int candidate = added.candidates.emplace_back(work.accepted[track]);
    for (const int entry : std::span(lanes::entries_of(added.job, candidate), work.candidates[candidate].entries)) {
      if (entry < 0 || work.input_var0 == nullptr || work.input_var1 == nullptr) continue;
      const int hit = work.source[entry];
      added.variances.push_back({hit, {work.input_var0[hit], work.input_var1[hit]}});
    }
  }
}

double TrackSample::cost(const Trial& trial) {
  const tracking::Tables& tables = plan_->tables();
  std::vector surfaces(tables.surfaces, tables.surfaces + tables.layer_count);
  for (std::size_t layer = 0; layer < surfaces.size(); ++layer)
    tracking::set_material(plan_->frame(), trial.layers[layer], surfaces[layer]);
  std::vector sensors(tables.modules.sensors, tables.modules.sensors + trial.error_scales.size());
  for (std::size_t sensor = 0; sensor < sensors.size(); ++sensor) {
    sensors[sensor].var_u *= square(trial.error_scales[sensor][0]);
    sensors[sensor].var_v *= square(trial.error_scales[sensor][1]);
  }
  double sum = 0;
  for (Event& event : events_) {
    tracking::Job& job = event.job;
    job.tables.surfaces = surfaces.data();
    job.tables.modules.sensors = sensors.data();
    for (const auto& [hit, variances] : event.variances) {
      const auto [along_u, along_v] = trial.error_scales[tables.modules.frames[job.work.input_module[hit]].sensor];
      job.work.input_var0[hit] = variances[0] * square(along_u),
      job.work.input_var1[hit] = variances[1] * square(along_v);
    }
    for (const int candidate : event.candidates) sum += cost_of(job, candidate).cost;
  }
  return sum;
}

}  // namespace sagitta::cpu
