#include "tracking/backends/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/detector/hit_binder.hpp"
#include "common/detector/off_layer_hits.hpp"
#include "common/event/limits.hpp"
#include "tracking/backends/job_layout.hpp"
#include "tracking/finalization/dense_events.hpp"
#include "tracking/finalization/finalize_event.hpp"

namespace sagitta::tracking {
namespace {

constexpr const char* kPastBudget = "the event passed its time budget; a higher --min-pt or --event-budget may help";

void check_hits(const Plan& plan, HitColumns hits) {
  check_size(hits);
  if (hits.are_cells && !plan.tables().modules.has_cells) {
    throw EventError(fmt::format(
        "the event is cells, and detector '{}' has no modules with channels; import it with its --digitization",
        plan.detector().name));
  }
  if (hits.are_cells) return;
  if (plan.detector().measures_z && hits.z.size() < hits.size()) {
    throw EventError(fmt::format(
        "the column z is missing, and detector '{}' measures z; add it, or use one with dimensions = 2, such as toy-2d",
        plan.detector().name));
  }
  constexpr std::size_t kEnoughToTell = 20;
  if (plan.detector().measures_z && hits.size() >= kEnoughToTell &&
      std::ranges::all_of(hits.z, [](float z) { return z == 0; })) {
    throw EventError(
        fmt::format("every hit has z = 0, but detector '{}' measures z; use one with dimensions = 2, such as toy-2d",
                    plan.detector().name));
  }
}

/// Names the hit or the cell that the stages have flagged. A client may have changed it since.
[[noreturn]] void refuse_input(const Plan& plan, HitColumns hits, int flags) {
  if ((flags & kTooManyClusters) != 0)
    throw EventError(fmt::format("the cells make more than the limit of {} hits", limits::kHitsPerEvent));
  for (std::size_t row = 0; row < hits.module.size() && plan.detector().modules; ++row) {
    const ModuleTable& table = *plan.detector().modules;
    const std::int32_t module = hits.module[row];
    if (module < 0 || module >= std::ssize(table.modules)) {
      throw EventError(fmt::format("row {} is on module {}, and those of detector '{}' count from 0 to {}", row, module,
                                   plan.detector().name, table.modules.size() - 1));
    }
    if (hits.are_cells)
      check_channels(table, table.modules[module], channel0_of(hits.channels[row]), channel1_of(hits.channels[row]));
  }
  if ((flags & kUnsortedCells) != 0) throw EventError("the cells are not sorted by module, channel1 and channel0");
  throw EventError(hits.are_cells ? "a cell has a value that is not a finite number"
                                  : "a hit has a coordinate that is not a finite number");
}

void check_fit(const Plan& plan, HitColumns hits, const Counters& counters) {
  if ((counters.status_flags & kOutOfTime) != 0) throw EventError(kPastBudget);
  if ((counters.status_flags & kBadInput) != 0) refuse_input(plan, hits, counters.status_flags);
  if (hits.are_cells) return check_searched(plan.tables(), counters, counters.clusters);
  if (is_another_detectors(plan.detector(), hits, counters.hits_outside)) {
    throw EventError(fmt::format("{} of {} hits lie on no layer of detector '{}': {}", counters.hits_outside,
                                 hits.size(), plan.detector().name, explain_off_layer_hits(plan.detector(), hits)));
  }
  check_searched(plan.tables(), counters, hits.size());
}

}  // namespace

std::vector<Outcome> Device::reconstruct(const std::shared_ptr<const Plan>& plan, std::span<const HitColumns> events) {
  std::vector<Outcome> outcomes(events.size());
  const auto attempt = [&](std::size_t event, const auto& work) {
    try {
      work();
    } catch (const EventError& error) {
      outcomes[event] = error;
    }
  };
  std::vector<std::size_t> waiting;
  for (std::size_t event = 0; event < events.size(); ++event) {
    attempt(event, [&] {
      check_hits(*plan, events[event]);
      if (events[event].size() > 0) return waiting.push_back(event);
      outcomes[event] = finalize_event(*plan, events[event], {}, control_);
    });
  }
  constexpr int kGrowthStep = 4;
  for (int growth = 1; !waiting.empty(); growth *= kGrowthStep) {
    std::vector<std::size_t> batch;
    std::vector<HitColumns> hits;
    for (const std::size_t event : std::exchange(waiting, {})) {
      attempt(event, [&] {
        if (out_of_time()) throw EventError(kPastBudget);
        JobLayout::check_capacity(*plan, shape_of(events[event]), growth);
        batch.push_back(event);
        hits.push_back(events[event]);
      });
    }
    std::vector<char> is_full(batch.size());
    run(plan, hits, growth, [&](std::size_t place, const RawTracks& raw) {
      attempt(batch[place], [&] {
        check_fit(*plan, hits[place], raw.counters);
        is_full[place] = (raw.counters.status_flags & kListFull) != 0 ? 1 : 0;
        if (is_full[place] == 0) outcomes[batch[place]] = finalize_event(*plan, hits[place], raw, control_);
        if (out_of_time()) throw EventError(kPastBudget);
      });
    });
    for (std::size_t place = 0; place < batch.size(); ++place) {
      if (is_full[place] != 0) waiting.push_back(batch[place]);
    }
    fallbacks_.events_redone += waiting.size();
  }
  return outcomes;
}

Reconstruction Device::reconstruct(const std::shared_ptr<const Plan>& plan, HitColumns event) {
  Outcome outcome = std::move(reconstruct(plan, std::span(&event, 1)).front());
  if (const auto* error = std::get_if<EventError>(&outcome)) throw EventError(*error);
  return std::get<Reconstruction>(std::move(outcome));
}

}  // namespace sagitta::tracking
