#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/model/event.hpp"
#include "worker/tracking/plan.hpp"

namespace sagitta::tracking {

/// The device itself has failed. Its events are sound and can be done elsewhere.
struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What the stages leave of an event, in host memory.
struct RawTracks {
  Tally tally{};
  const Track* tracks = nullptr;
  const int* hits = nullptr;  ///< `stride` for each track
  int stride = 0;
};

/// A CPU core or a GPU, used by one thread at a time. All give the same results.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  Device(Device&&) = delete;
  Device& operator=(Device&&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// How many hits it likes to be given at once; it takes at least one event of any size.
  [[nodiscard]] virtual std::size_t batch_hits() const = 0;

  /// One outcome for each event. Throws DeviceError.
  std::vector<Outcome> reconstruct(const std::shared_ptr<const Plan>& plan, std::span<const HitColumns> events);
  /// Throws EventError too.
  Reconstruction reconstruct(const std::shared_ptr<const Plan>& plan, HitColumns event);

  /// May be called from any thread. While it is set, a device that can gives up on its events.
  void set_out_of_time(bool is_out) { out_of_time_ = is_out; }
  /// Lets a CPU split each of the next events among so many threads.
  virtual void set_threads(int /*threads*/) {}

 protected:
  [[nodiscard]] const std::atomic<bool>& out_of_time() const { return out_of_time_; }

  using Deliver = std::function<void(std::size_t event, const RawTracks&)>;

  /// Runs the pipeline on events that have hits, with lists of `growth` times the usual room.
  virtual void run(const std::shared_ptr<const Plan>& plan, std::span<const HitColumns> events, int growth,
                   const Deliver& deliver) = 0;

 private:
  std::atomic<bool> out_of_time_ = false;
};

}  // namespace sagitta::tracking
