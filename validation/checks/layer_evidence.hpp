#pragma once

#include <optional>

#include "common/detector/off_layer_hits.hpp"
#include "validation/checks/contradiction.hpp"
#include "validation/checks/proportion.hpp"
#include "validation/checks/track_path.hpp"

namespace sagitta::checks {

/// What hits and tracks say against the places of a detector's layers. A misplaced layer has holes on the tracks, as a
/// dead one has, and also hits nearby that no track takes. The order of the events does not matter.
class LayerEvidence {
 public:
  /// The detector must outlive it.
  explicit LayerEvidence(const Detector& detector);

  /// Adds an event, with the crossings of some of its tracks.
  void add(HitColumns hits, const Reconstruction& found, std::span<const Crossing> crossings);
  [[nodiscard]] const HitCensus& census() const { return census_; }

  /// If the hits of a layer lie beside it: which, and what to do about it.
  [[nodiscard]] std::optional<Contradiction> layer_beside_its_hits() const;
  /// The same if they lie on it, but to one side, and many tracks pass them by.
  [[nodiscard]] std::optional<Contradiction> layer_off_its_hits(double share_of_hits_on_tracks) const;
  /// The same if they lie near the tracks and are not on them. A wrong field does that too.
  [[nodiscard]] std::optional<Contradiction> layer_off_the_tracks() const;

 private:
  struct Counts {
    Proportion holes;  ///< of the crossings
    /// Of some holes, those with a free hit nearby: at all, and further off than each grade of misalignment.
    Proportion near_hit;
    std::array<Proportion, 3> off_hit;
    std::int64_t hits = 0;
    std::int64_t offsets = 0;  ///< um; the sum of its hits' distances from its middle, with their signs

    [[nodiscard]] double mean_offset() const;  ///< mm
  };

  /// Takes the free hit that it finds out of the list, so that one hit does not speak for many holes.
  void add_hole(const Crossing& hole, HitColumns hits, std::vector<int>& free_hits);
  /// Whether it has far more holes than its efficiency explains.
  [[nodiscard]] bool lacks_hits(int layer, double most_kept) const;

  const Detector* detector_;
  HitCensus census_;
  std::vector<Counts> counts_;
};

}  // namespace sagitta::checks
