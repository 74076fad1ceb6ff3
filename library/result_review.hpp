#pragma once

#include <mutex>
#include <optional>

#include "library/stream.hpp"
#include "validation/checks/settings_check.hpp"

namespace sagitta {

/// The last step before a caller gets a result: holds it against the settings, and drops what `keep` leaves out.
/// Any number of threads may use it.
class ResultReview {
 public:
  /// The events of a stream are one run. Those of single calls may be of one sample after another.
  enum class Events : std::uint8_t { kOneRun, kSingleCalls };

  ResultReview(const Detector& detector, const Search& search, bool checks, Events events);

  /// Throws SettingsError if the events so far contradict the settings, and then forgets them.
  void apply(Result& result);

 private:
  [[nodiscard]] std::optional<checks::Contradiction> judge(HitColumns hits, const Reconstruction& found);
  [[nodiscard]] bool begins_another_sample(HitColumns hits, const Reconstruction& found);

  Keep keep_;
  std::mutex mutex_;
  std::optional<checks::SettingsCheck> all_;
  /// The events since one that fitted clearly worse than those before it, which would otherwise outweigh them.
  std::optional<checks::SettingsCheck> latest_;
  bool has_latest_ = false;
  int restarts_left_;
  double hits_ = 0, hits_on_tracks_ = 0, hits_outside_ = 0;  ///< since the last restart
};

}  // namespace sagitta
