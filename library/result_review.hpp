#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/detector/detector.hpp"
#include "common/event/result_columns.hpp"

namespace sagitta {

namespace checks {
class SettingsCheck;
}

/// The last step before a sink gets a result: holds it against the settings, and drops what `keep` leaves out.
class ResultReview {
 public:
  enum class Mode : std::uint8_t {
    kUnchecked,
    kStream,      ///< one run, judged after each event
    kFiles,       ///< one run, judged after each full sample and on request, so that a short run's order cannot matter
    kSingleCalls  ///< perhaps one sample after another; a contradiction is told once, and its events are forgotten
  };

  ResultReview(const Detector& detector, const Search& search, Mode mode);
  ~ResultReview();

  /// Returns the message if the events so far contradict the settings. For single calls, any number of threads may
  /// call it at once.
  std::optional<std::string> apply(const HitColumns& event, EventResult& result);

  // These are for one run, on its thread.

  [[nodiscard]] bool is_checking() const { return all_ != nullptr; }
  [[nodiscard]] const std::optional<std::string>& contradiction() const { return contradiction_; }
  [[nodiscard]] int samples_passed() const { return samples_passed_; }
  /// Judges the events so far. Returns whether they pass.
  bool judge();
  /// Takes over an earlier run's verdict on the same events, if its error is one.
  void resume(const std::string& error);

 private:
  [[nodiscard]] std::optional<std::string> judge_single_call(const HitColumns& hits, const ResultColumns& found);
  [[nodiscard]] bool begins_another_sample(const HitColumns& hits, const ResultColumns& found);

  Keep keep_;
  Mode mode_;
  std::mutex mutex_;
  std::unique_ptr<checks::SettingsCheck> all_;
  std::optional<std::string> contradiction_;
  int samples_passed_ = 0;
  /// The events since one that fitted clearly worse than those before it, which would otherwise outweigh them.
  std::unique_ptr<checks::SettingsCheck> latest_;
  bool has_latest_ = false;
  int restarts_left_;
  double hits_ = 0, hits_on_tracks_ = 0, hits_outside_ = 0;  ///< since the last restart
};

}  // namespace sagitta
