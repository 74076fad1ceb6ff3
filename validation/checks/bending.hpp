#pragma once

#include <optional>

#include "validation/checks/track_path.hpp"

namespace sagitta::checks {

/// A track's curvature across the field in its inner and in its outer half, from five of its hits.
/// In the right field both halves give one momentum, but for scattering and the loss of energy.
class Bending {
 public:
  /// Nothing for a track with fewer than five hits, of which a narrow beam or target is one if the track is prompt.
  /// The field is along `axis`: 0, 1 or 2.
  static std::optional<Bending> of(const Detector& detector, std::span<const Crossing> path, bool is_prompt, int axis);

  /// Signed, in 1/mm.
  struct Curvatures {
    double inner, outer, whole;
    double hit_error;  ///< of outer - inner, from the layers' resolutions
  };
  [[nodiscard]] const Curvatures& curvatures() const { return curvatures_; }

  /// Whether the first of the five is the beam or the target.
  [[nodiscard]] bool uses_origin() const { return uses_origin_; }

  /// What the halves say of the momentum in some field. The value and its errors are shares of the mean q/p.
  struct Change {
    double momentum;     ///< GeV
    double value;        ///< the outer half's q/p less the inner one's: above 0 if the track bends more than it should
    double hit_error;    ///< from the layers' resolutions
    double shift_error;  ///< the same if each hit is off by 1 mm
    double scattering;   ///< the standard deviation for a fast particle
    double material;     ///< radiation lengths between the halves
    double expected;     ///< the outer half's field less the inner one's, as a share of their mean
  };
  /// Nothing if a half has no field, or the track no curvature.
  [[nodiscard]] std::optional<Change> change_in(const Field& field) const;

  /// In mm: how far the hits lie off any curve whose curvature changes evenly. If each is displaced at random, it is
  /// as large as |value| / shift_error, whatever the momentum. Scattering is smoother and leaves it smaller.
  [[nodiscard]] double zigzag() const;

  /// Of the line from its first hit to its last.
  [[nodiscard]] double eta() const;
  [[nodiscard]] double azimuth() const;
  /// Equal for tracks that are measured in the same layers.
  [[nodiscard]] std::uint64_t layers() const { return layers_; }

 private:
  static constexpr int kHits = 5;

  Bending() = default;
  [[nodiscard]] double bending_field(const Field& field, int chord, bool is_first_of_half) const;

  void add_errors(const Detector& detector, std::span<const Crossing> path,
                  const std::array<const Crossing*, kHits>& chosen);

  int axis_ = 2;
  bool uses_origin_ = false;
  std::array<Point, kHits> hits_{};
  std::array<double, kHits - 1> chords_{};  ///< their lengths across the field
  std::uint64_t layers_ = 0;
  Curvatures curvatures_{};
  // The variances of outer - inner: for hits off by 1 mm, and from scattering times (beta pT)^2.
  double shift_variance_ = 0, scattering_variance_ = 0;
  double material_ = 0;
};

}  // namespace sagitta::checks
