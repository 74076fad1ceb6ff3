#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/model/field.hpp"
#include "common/model/menu.hpp"

namespace sagitta {

/// A cylinder or a disc, centred on the z axis.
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

  [[nodiscard]] bool is_disc() const { return shape == Shape::kDisc; }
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
};

struct Detector {
  std::string name;
  std::string description;
  bool measures_z = true;  ///< false for the transverse plane alone
  Field field;
  BeamSpot beam;
  std::vector<Layer> layers;
};

/// What to look for in a detector.
struct Search {
  float min_pt = 1;  ///< GeV
  bool displaced = false;
  float displaced_radius = 300;  ///< mm; displaced tracks are made within it
  float displaced_impact = 100;  ///< mm; and pass the beam within this
  Menu menu;
  Keep keep = Keep::kAll;

  /// Throws SettingsError.
  void check() const;
};

}  // namespace sagitta
