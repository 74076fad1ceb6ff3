#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "common/event/event.hpp"
#include "tracking/data/work_control.hpp"
#include "tracking/planning/plan.hpp"

namespace sagitta::tracking {

/// The device itself has failed. Its events are sound and can be done elsewhere.
struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What the stages leave of an event, in host memory.
struct RawTracks {
  Counters counters{};
  const Track* tracks = nullptr;
  const RawCluster* clusters = nullptr;
  const int* hits = nullptr;
  int stride = 0;                  ///< from one track's hits to the next's
  const int* first_hit = nullptr;  ///< per track, in place of a stride, once they are packed

  [[nodiscard]] std::span<const int> hits_of(int track) const {
    return {hits + (first_hit != nullptr ? first_hit[track] : static_cast<std::ptrdiff_t>(track) * stride),
            static_cast<std::size_t>(tracks[track].hit_count)};
  }
};

/// How often a slower path had to be taken. The results are the same.
struct FallbackCounts {
  std::uint64_t events_redone = 0;  ///< because a list was full
  std::uint64_t batches_split = 0;  ///< because a GPU's memory was full
  std::uint64_t events_on_cpu = 0;  ///< that a GPU could not do

  void operator+=(const FallbackCounts& other) {
    events_redone += other.events_redone, batches_split += other.batches_split, events_on_cpu += other.events_on_cpu;
  }
  bool operator==(const FallbackCounts&) const = default;
};

/// No device asks for more hits at once.
inline constexpr std::size_t kMostBatchHits = 8'000'000;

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
  /// The hits that a batch should have at present; one event of any size is always taken. 0 for a CPU.
  /// May be called from any thread.
  [[nodiscard]] virtual std::size_t batch_hits() const = 0;

  /// One outcome for each event. Throws DeviceError.
  std::vector<Outcome> reconstruct(const std::shared_ptr<const Plan>& plan, std::span<const HitColumns> events);
  /// Throws EventError too.
  Reconstruction reconstruct(const std::shared_ptr<const Plan>& plan, HitColumns event);

  /// May be called from any thread. While it is set, a device that can gives up on its events.
  void set_out_of_time(bool is_out) { control_.set_given_up(is_out); }
  /// May be called from any thread. While it is set, a CPU waits in the middle of its event.
  void set_paused(bool is_paused) { control_.set_paused(is_paused); }
  /// Lets it use so many threads: a CPU splits each event among them, and a GPU the host's part of a batch.
  void set_threads(int threads) { control_.set_threads(threads); }
  /// Those since the last call.
  FallbackCounts take_fallbacks() { return std::exchange(fallbacks_, {}); }

 protected:
  [[nodiscard]] const WorkControl& control() const { return control_; }
  [[nodiscard]] bool out_of_time() const { return control_.gives_up(); }

  [[nodiscard]] int threads() const { return control_.threads(); }
  void count_split() { ++fallbacks_.batches_split; }

  /// Several threads may deliver different events at once.
  using Deliver = std::function<void(std::size_t event, const RawTracks&)>;

  /// Runs the pipeline on events that have hits, with lists of `growth` times the usual capacity.
  virtual void run(const std::shared_ptr<const Plan>& plan, std::span<const HitColumns> events, int growth,
                   const Deliver& deliver) = 0;

 private:
  WorkControl control_;
  FallbackCounts fallbacks_;
};

}  // namespace sagitta::tracking
