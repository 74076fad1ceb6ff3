#include "tracking/geometry/frame.hpp"

#include <algorithm>
#include <cmath>

#include "tracking/planning/config.hpp"

namespace sagitta::tracking {
namespace {

using Vector = std::array<double, 3>;

double inner_product(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

}  // namespace

Frame::Frame(const Detector& detector) : detector_(&detector), beam_(detector.beam) {
  if (!detector.has_target) return;
  const BeamSpot& target = detector.beam;
  const bool bends_along_y = detector.field.main_axis() == 0;
  axes_ = {{{2, 1, target.z}, {bends_along_y ? 1 : 0, bends_along_y ? -1.0F : 1.0F, 0}, {bends_along_y ? 0 : 1, 1, 0}}};
  const float width = std::hypot(target.sigma_xy, PlanningConfig::kUsualTargetTangent * target.sigma_z);
  const Triple middle = point_of(Triple{target.x, target.y, target.z});
  beam_ = {middle[0], middle[1], middle[2], width, width, target.sigma_t};
}

void Frame::take_to_lab(Reconstruction& found) const {
  if (!detector_->has_target) return;
  for (Track& track : found.tracks) take_to_lab(track);
  for (Vertex& vertex : found.vertices) take_to_lab(vertex);
}

/// The track is continued as its tangent at the target.
void Frame::take_to_lab(Track& track) const {
  const auto& given = track.parameters;
  const bool has_momentum = !std::isnan(given[kQOverPt]);
  const double q_over_pt = has_momentum ? given[kQOverPt] : 0;
  const double cosine = std::cos(double{given[kPhi]});
  const double sine = std::sin(double{given[kPhi]});
  const double slope = std::sinh(double{given[kEta]});
  const Vector at = point_in_lab(Vector{-given[kD0] * sine, given[kD0] * cosine, given[kZ0]});
  const Vector heading = turned_back(Vector{cosine, sine, slope});

  const double transverse = std::max(std::sqrt(heading[0] * heading[0] + heading[1] * heading[1]), 1e-9);
  const Vector ahead{heading[0] / transverse, heading[1] / transverse, 0};
  const Vector left{-ahead[1], ahead[0], 0};
  const double lab_slope = heading[2] / transverse;
  const double d0 = inner_product(at, left);
  const double past = inner_product(at, ahead);

  // How each parameter moves the point and turns the heading.
  const std::array<Vector, kParameters> moves{
      turned_back(Vector{-sine, cosine, 0}), {}, {}, turned_back(Vector{0, 0, 1}), {}};
  const std::array<Vector, kParameters> turns{
      Vector{}, moves[kD0], {}, {}, turned_back(Vector{0, 0, std::sqrt(1 + slope * slope)})};
  double jacobian[kParameters][kParameters];
  for (int by = 0; by < kParameters; ++by) {
    const double widening = inner_product(turns[by], ahead) / transverse;
    const double turn = inner_product(turns[by], left) / transverse;
    const double steepening = turns[by][2] / transverse - lab_slope * widening;
    jacobian[kD0][by] = inner_product(moves[by], left) - past * turn;
    jacobian[kPhi][by] = turn;
    jacobian[kQOverPt][by] = ((by == kQOverPt ? 1 : 0) - q_over_pt * widening) / transverse;
    jacobian[kZ0][by] = moves[by][2] - lab_slope * (inner_product(moves[by], ahead) + d0 * turn) - past * steepening;
    jacobian[kEta][by] = steepening / std::sqrt(1 + lab_slope * lab_slope);
  }
  double half[kParameters][kParameters]{};
  for (int row = 0; row < kParameters; ++row) {
    for (int i = 0; i < kParameters; ++i) {
      for (int j = 0; j < kParameters; ++j) {
        if (has_momentum || (i != kQOverPt && j != kQOverPt))
          half[row][j] += jacobian[row][i] * track.covariance[packed(i, j)];
      }
    }
  }
  const std::array<double, kParameters> lab{d0, std::atan2(ahead[1], ahead[0]), given[kQOverPt] / transverse,
                                            at[2] - lab_slope * past, std::asinh(lab_slope)};
  for (int row = 0; row < kParameters; ++row) {
    track.parameters[row] = static_cast<float>(lab[row]);
    for (int column = 0; column <= row; ++column) {
      if (!has_momentum && (row == kQOverPt || column == kQOverPt)) continue;
      double sum = 0;
      for (int j = 0; j < kParameters; ++j) sum += half[row][j] * jacobian[column][j];
      track.covariance[packed(row, column)] = static_cast<float>(sum);
    }
  }
}

void Frame::take_to_lab(Vertex& vertex) const {
  vertex.position = point_in_lab(vertex.position);
  const auto given = vertex.covariance;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column <= row; ++column) {
      vertex.covariance[packed(axes_[row].source, axes_[column].source)] =
          axes_[row].sign * axes_[column].sign * given[packed(row, column)];
    }
  }
}

}  // namespace sagitta::tracking
