#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <algorithm>
#include <memory>
#include "common/detector/field.hpp"
#include "common/detector/material.hpp"
#include "common/detector/modules.hpp"
#include "common/event/menu.hpp"

namespace sagitta {

/// The part of a disc that is there, along x and y.
struct Outline {
  static constexpr float kOpen = 1e6F;
  std::array<float, 2> low{-kOpen, -kOpen};
  std::array<float, 2> high{kOpen, kOpen};
  /// Modules on one side of the beam also end at a line: they lie at least so far along this direction.
  std::array<float, 2> facing{};
  float least_facing = -kOpen;

  [[nodiscard]] bool holds(double x, double y) const {
    return x >= low[0] && x <= high[0] && y >= low[1] && y <= high[1] && x * facing[0] + y * facing[1] >= least_facing;
  }
  bool operator==(const Outline&) const = default;
};

/// Sensors with strips on both sides. Every crossing of two fired strips is a hit, so most hits are ghosts.
struct Strips {
  std::array<float, 2> angles{};  ///< of each side's strips to the y axis; a side measures x cos + y sin
  float resolution = 0;           ///< 0 if the layer has pixels
  std::array<float, 2> sensor{};  ///< its size along x and y

  [[nodiscard]] bool exist() const { return resolution > 0; }
};

/// A cylinder or a disc, centred on the z axis. A plane is a disc with an outline and errors along x and y.
struct Layer {
  enum class Shape : std::uint8_t { kBarrel, kDisc };

  Shape shape = Shape::kBarrel;
  float position = 0;  ///< a barrel's radius, a disc's z
  float low = 0;       ///< the extent: along z for a barrel, along r for a disc
  float high = 0;
  float thickness = 0;  ///< the depth over which modules are staggered; 0 is an ideal surface without overlaps
  float sigma_rphi = 0;
  float sigma_r = 0;
  float sigma_z = 0;
  float material = 0;    ///< radiation lengths at normal incidence
  float efficiency = 0;  ///< the chance that a crossing leaves a hit; 0 for dead or passive layers
  Outline outline;
  float var_x = 0;  ///< 0 unless it is a plane
  float var_y = 0;
  float cov_xy = 0;
  Strips strips;
  float sigma_time = 0;            ///< ns; 0 if it measures none
  int number = 0;                  ///< from 1, if it is made of modules
  bool has_strip_modules = false;  ///< some of which measure one coordinate
  float sensor_material = 0;       ///< the part of `material` that is one of its modules' silicon
  float support_depth = 0;         ///< mm from `position`, away from the collisions, at which the rest lies

  [[nodiscard]] bool is_disc() const { return shape == Shape::kDisc; }
  [[nodiscard]] bool is_plane() const { return var_x > 0; }
  /// Whether it is of modules that lie on one side of the beam.
  [[nodiscard]] bool is_half() const { return outline.least_facing > -Outline::kOpen; }
  [[nodiscard]] bool is_live() const { return efficiency > 0; }
  /// The resolution along the layer's extent.
  [[nodiscard]] float sigma_along() const { return is_disc() ? sigma_r : sigma_z; }
};

/// Where the collisions happen.
struct BeamSpot {
  float x = 0;
  float y = 0;
  float z = 0;
  float sigma_xy = 0;
  float sigma_z = 0;
  float sigma_t = 0.18F;  ///< ns
};

struct Detector {
  std::string name;
  std::string description;
  bool measures_z = true;   ///< false for the transverse plane alone
  bool has_target = false;  ///< the beam spot is a target, with planes behind it and any field across the beam
  Field field;
  bool needs_field_map = false;  ///< its file names one, and `field` is only the strength to expect of that
  BeamSpot beam;
  std::vector<Layer> layers;
  std::shared_ptr<const ModuleTable> modules;  ///< if there are any, all live layers are made of them

  [[nodiscard]] bool measures_time() const {
    return std::ranges::any_of(layers, [](const Layer& layer) { return layer.sigma_time > 0; });
  }

  /// What the detector makes of a z: in the transverse plane alone, everything lies at 0.
  template <class Number>
  [[nodiscard]] Number measured_z(Number z) const {
    return measures_z ? z : 0;
  }

  /// Along z in a collider, and along y behind a target.
  void set_uniform_field(float tesla) { field = Field(tesla, has_target ? 1 : 2); }
  /// Throws SettingsError if it does not suit the detector.
  void set_field(Field chosen);
};

/// What to look for in a detector.
struct Search {
  float min_pt = 1;  ///< GeV
  bool displaced = false;
  float displaced_radius = 300;  ///< mm; displaced tracks are made within it of the beam, or behind a target
  float displaced_impact = 100;  ///< mm; and pass the beam within this
  ParticleHypothesis particle;
  Menu menu;
  Keep keep = Keep::kAll;      ///< devices return all; whoever hands their results on applies it
  bool sends_samples = false;  ///< a service leaves some events whole in spite of `keep`

  /// Throws SettingsError.
  void check() const;
};

}  // namespace sagitta
