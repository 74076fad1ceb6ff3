#pragma once

#include <memory>
#include <optional>

#include "common/detector/detector.hpp"
#include "common/event/event.hpp"
#include "common/event/sampling.hpp"
#include "tracking/backends/device.hpp"
#include "validation/checks/contradiction.hpp"
#include "validation/checks/time_trial.hpp"

namespace sagitta::checks {

/// Holds the results of a run against its settings, to find a wrong field, a misplaced layer, wrong times, or hits
/// without tracks. It needs the tracks of the events that EventSampler takes, whatever the run keeps. One thread at a
/// time may use it.
class SettingsCheck {
 public:
  /// On the device, if there is one, it tries a field where the settings give none, and a search without times.
  SettingsCheck(Detector detector, const Search& search, std::unique_ptr<tracking::Device> trial_device = {});
  SettingsCheck(const SettingsCheck&) = delete;
  SettingsCheck& operator=(const SettingsCheck&) = delete;
  SettingsCheck(SettingsCheck&&) = delete;
  SettingsCheck& operator=(SettingsCheck&&) = delete;
  ~SettingsCheck();

  void add(HitColumns hits, const ResultColumns& result);

  /// Whether it has as much evidence as it gathers for one verdict. A run that can wait asks only then and at its
  /// end, so that the order of a short run's events does not matter.
  [[nodiscard]] bool has_full_sample() const { return work_ >= EventSampler::kFullSample; }
  /// If the events so far contradict the settings: the likely cause and the next step. A full sample is then put
  /// aside, so that later events are judged by themselves. It takes no time if no event was examined since.
  std::optional<Contradiction> judge();
  /// Forgets all events.
  void restart();

 private:
  struct Evidence;

  [[nodiscard]] std::optional<Contradiction> lack_of_tracks() const;

  Detector detector_;
  float min_pt_;
  bool seeks_displaced_;
  std::unique_ptr<tracking::Device> trial_device_;
  TimeTrial times_;
  EventSampler sampler_;
  std::unique_ptr<Evidence> evidence_;
  std::int64_t work_ = 0;
  bool has_news_ = false;
  std::uint64_t hits_ = 0;  ///< of all events that came with their tracks
  std::uint64_t tracks_ = 0;
  std::uint64_t hits_on_tracks_ = 0;
};

}  // namespace sagitta::checks
