#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "common/wire/link.hpp"
#include "worker/device_choice.hpp"

namespace sagitta::worker {

struct WorkerConfig {
  WorkerShare core_share;
  /// Given the number of this worker's cores. May throw SettingsError.
  std::function<DeviceChoice(int cores)> choose_devices;
  std::chrono::duration<double> event_budget = std::chrono::seconds(60);
  bool is_monitored = false;  ///< reports then carry statistics
};

enum class Ending : std::uint8_t { kAllAlive, kSomeLost, kMasterLost };

/// Does what the master orders until it says to quit or falls silent.
Ending run_worker(Link& link, const WorkerConfig& config);

}  // namespace sagitta::worker
