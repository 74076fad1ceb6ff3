#pragma once

#include <map>
#include <optional>

#include "validation/checks/bending.hpp"
#include "validation/checks/contradiction.hpp"
#include "validation/checks/proportion.hpp"

namespace sagitta::checks {

/// The field is given as 0, and so many tracks are arcs.
Contradiction field_given_as_zero(std::size_t arcs);

/// What the bending of tracks says against a detector's field. It is all counts, so the tracks' order does not matter.
class FieldEvidence {
 public:
  /// The detector must outlive it.
  explicit FieldEvidence(const Detector& detector) : detector_(&detector) {}

  /// A track that may be chance counts for the field's shape alone, where chance favours neither side.
  void add(std::span<const Crossing> path, bool is_prompt, bool may_be_chance);
  /// If the tracks contradict the field: how, and what to do about it.
  [[nodiscard]] std::optional<Contradiction> contradiction(double share_of_hits_on_tracks) const;

 private:
  static constexpr int kBands = 16;  ///< of |eta|, on either side
  static constexpr double kBandWidth = 0.25;

  /// The tracks of a band whose curvature changes by more than can be allowed.
  struct Changes {
    Proportion less;
    Proportion more;
    Proportion more_than_electrons;

    void add(const Bending::Change& change, double tolerance);
    [[nodiscard]] const Proportion& share(bool is_less, bool may_radiate) const {
      return is_less ? less : may_radiate ? more_than_electrons : more;
    }
    Changes& operator+=(const Changes& other);
  };
  struct Band {
    Changes plain;
    Changes lenient;  ///< with an allowance for a field that changes quickly
    /// Without an allowance for misalignment, which changes the tracks of the two charges in opposite ways.
    std::array<Changes, 2> by_charge;

    int tracks = 0;

    Band& operator+=(const Band& other);
  };

  void add_without_field(std::span<const Crossing> path, bool is_prompt);
  void add_to_shape(const Bending& bending, Bending::Change change);
  void add_to_strength(const Bending& bending, const Bending::Change& change);

  [[nodiscard]] std::optional<Contradiction> missing_field(double share_of_hits_on_tracks) const;
  [[nodiscard]] std::optional<Contradiction> wrong_shape() const;
  [[nodiscard]] std::optional<Contradiction> wrong_strength() const;
  [[nodiscard]] bool are_kinks_random() const;

  const Detector* detector_;

  /// Without a field, by the axis of the one that is looked for.
  struct Arcs {
    Proportion circular;   ///< of the tracks that are not straight within their errors
    Proportion clockwise;  ///< of the circular ones
  };
  std::array<Arcs, 3> arcs_;

  std::array<std::array<Band, kBands>, 2> bands_;  ///< backward and forward
  Proportion radiating_;                           ///< of the central tracks

  Proportion straight_;       ///< the halves share no curvature
  Proportion kinked_;         ///< they differ by more than resolution and scattering allow
  Proportion smooth_;         ///< of the tracks that are kinked or zigzag, those whose kink is the larger
  Proportion too_scattered_;  ///< of the best measured tracks, the same in the way that no loss of energy explains
  Proportion too_smooth_;     ///< they differ by far less than scattering should make them
  Proportion scattered_;      ///< of the same tracks, by more than the resolution
  /// By layers and sector of azimuth, the kinked tracks that turn to the left.
  std::map<std::pair<std::uint64_t, int>, Proportion> kinks_;
};

}  // namespace sagitta::checks
