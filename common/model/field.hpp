#pragma once

#include <vector>

namespace sagitta {

/// A field that is the same at every azimuth, on a regular grid from r = 0. Beyond the grid its edge values hold.
struct FieldMap {
  int r_nodes = 0;
  int z_nodes = 0;
  float r_max = 0;
  float z_min = 0;
  float z_max = 0;
  std::vector<float> br, bz;  ///< z_nodes rows of r_nodes values
};

struct FieldValue {
  float br, bz;
};

/// The magnetic field: uniform along z, or a map.
class Field {
 public:
  Field() = default;
  /// Both throw SettingsError for a field that makes no sense or is past the limits.
  explicit Field(float tesla);
  explicit Field(FieldMap map);

  /// The field inside a coil of finite length, which has `tesla` at its centre.
  static Field solenoid(float tesla, float half_length, float radius);

  [[nodiscard]] bool is_uniform() const { return map_.bz.empty(); }
  [[nodiscard]] bool is_zero() const { return strongest_ == 0; }
  [[nodiscard]] const FieldMap& map() const { return map_; }
  [[nodiscard]] FieldValue at(float r, float z) const;

 private:
  float tesla_ = 0;
  float strongest_ = 0;
  FieldMap map_;
};

}  // namespace sagitta
