// The modules as the simulation looks them up, apart from the finder's way, which it checks.
#pragma once

#include <span>
#include <vector>

#include "common/detector/detector.hpp"
#include "validation/truth.hpp"

namespace sagitta::simulation {

/// Each layer's modules, by the z of their centres on a barrel and by the radius on a disc.
class ModuleRows {
 public:
  explicit ModuleRows(const Detector& detector);

  /// Those whose centres are near enough for a track to cross them within `slide` mm of the point.
  [[nodiscard]] std::vector<const Module*> near(int layer, const Vector3& at, double slide) const;

 private:
  struct Row {
    bool is_disc = false;
    double half_diagonal = 0;  ///< of its largest module
    std::vector<std::pair<double, const Module*>> modules;
  };

  std::vector<Row> rows_;
};

/// The part of a vector along one of a module's axes.
inline double along_axis(const Triple& axis, const Vector3& vector) {
  return axis[0] * vector[0] + axis[1] * vector[1] + axis[2] * vector[2];
}
inline Vector3 from_centre(const Module& module, const Vector3& at) {
  return {at[0] - module.centre[0], at[1] - module.centre[1], at[2] - module.centre[2]};
}

bool is_within(const Sensor& sensor, double u, double v);

}  // namespace sagitta::simulation
