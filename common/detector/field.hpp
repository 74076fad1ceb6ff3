#pragma once

#include <array>
#include <functional>
#include <vector>

namespace sagitta {

using Triple = std::array<float, 3>;

/// A field that is the same at every azimuth, on a regular grid from r = 0. Beyond the grid its edge values hold.
struct FieldMap {
  int r_nodes = 0;
  int z_nodes = 0;
  float r_max = 0;
  float z_min = 0;
  float z_max = 0;
  std::vector<float> br, bz;  ///< z_nodes rows of r_nodes values
};

/// Any field, on a regular grid in x, y and z. Beyond the grid its edge values hold.
struct BoxMap {
  std::array<int, 3> nodes{};
  Triple low{}, high{};
  std::vector<float> values;  ///< three for each node; z changes fastest, and x slowest

  /// Sets the values from the field at each node.
  void fill(const std::function<Triple(const Triple&)>& field);
  [[nodiscard]] Triple at(const Triple& point) const;
  /// The axis along which the field mostly points: 0, 1 or 2.
  [[nodiscard]] int main_axis() const;
};

struct FieldValue {
  float br, bz;
};

/// The magnetic field: uniform, or a map of either kind. What makes one throws SettingsError if it makes no sense or
/// is past the limits.
class Field {
 public:
  Field() = default;
  explicit Field(float tesla, int axis = 2);
  explicit Field(FieldMap map);
  explicit Field(BoxMap map);

  /// The field inside a coil of finite length, which has `tesla` at its centre. That lies at z = `centre`.
  static Field solenoid(float tesla, float half_length, float radius, float centre = 0);
  /// A field along y that has `tesla` at z = `centre`, and 1/e of it `width` before and after.
  static Field dipole(float tesla, float centre, float width);

  [[nodiscard]] bool is_uniform() const { return map_.bz.empty() && box_.values.empty(); }
  [[nodiscard]] bool is_zero() const { return strongest_ == 0; }
  /// The axis along which it mostly points: 0, 1 or 2.
  [[nodiscard]] int main_axis() const { return main_axis_; }
  [[nodiscard]] const FieldMap& map() const { return map_; }
  [[nodiscard]] const BoxMap& box() const { return box_; }

  [[nodiscard]] Triple at(const Triple& point) const;
  /// For a field along z.
  [[nodiscard]] FieldValue at(float r, float z) const;

 private:
  float tesla_ = 0;
  float strongest_ = 0;
  int main_axis_ = 2;
  FieldMap map_;
  BoxMap box_;
};

}  // namespace sagitta
