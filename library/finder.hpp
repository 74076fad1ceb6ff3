// Reconstruction in this process, with the results of `sagitta find`:
//
//   const sagitta::Finder finder({.detector = "trackml", .min_pt = 0.5});
//   const sagitta::Reconstruction found = finder.find(finder.read("event000001000-hits.csv"));
//   for (const sagitta::Track& track : found.tracks) use(track.parameters[sagitta::kQOverPt]);
//
// Units are mm, GeV, T and radians. event.hpp, track.hpp and vertex.hpp describe the input and the results.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>

#include "common/event/event.hpp"
#include "common/event/event_budget.hpp"
#include "common/event/settings.hpp"
#include "library/stream.hpp"

namespace sagitta {

/// Where to run, and for how long. It does not change what is found.
struct Devices {
  enum class Kind : std::uint8_t { kAuto, kCpu, kCuda };

  Kind kind = Kind::kAuto;  ///< kAuto uses the GPUs, if there are any, and the remaining cores
  int threads = 0;          ///< 0 for one on each core that the process may use
  /// Seconds; an event that takes longer gets an EventError. They count while `find` or `collect` is being called.
  double event_budget = kDefaultEventBudget;
};

/// Making one works out the tables for its settings, so keep it. Any number of threads may use it at once.
class [[gnu::visibility("default")]] Finder {
 public:
  /// Throws SettingsError.
  explicit Finder(const Settings& settings, Devices devices = {});

  /// Does one event, and splits a large one among the cores. Ids only settle exact ties; they may be row numbers.
  /// During a long event it calls `keep_going` several times a second, which may throw to abandon it. Throws
  /// EventError, and SettingsError once the events so far contradict the settings; it then forgets those events.
  [[nodiscard]] Reconstruction find(Hits hits, const std::function<void()>& keep_going = [] {}) const;
  /// The same, with the hits handed back and an EventError as the outcome.
  [[nodiscard]] Result try_find(Hits hits, const std::function<void()>& keep_going = [] {}) const;

  /// For many events: keeps all devices busy.
  [[nodiscard]] Stream stream() const;

  /// Reads a file of hits, measurements or cells, with all that the detector has a use for. Throws EventError.
  [[nodiscard]] Hits read(const std::filesystem::path& path) const;
  [[nodiscard]] WantedColumns wanted() const;

  /// Line n is bit n of Reconstruction::fired.
  [[nodiscard]] const Menu& menu() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Reads only the ids and positions of a TrackML or ACTS hits file: plain, .gz or .zst. Throws EventError.
[[gnu::visibility("default")]] Hits read_event(const std::filesystem::path& path);

}  // namespace sagitta
