// The flat form of a detector's modules, in the frame that tracks are found in.
#pragma once

#include "common/detector/modules.hpp"

namespace sagitta::tracking {

struct ModuleFrame : Placement {
  Triple normal;
  int sensor;

  int partner;  ///< the module whose strips cross its own, or -1
  int is_live;
  int is_digital;  ///< its sensor's, which clustering asks for at each cell
};

/// Along one of a sensor's axes.
struct SensorAxis {
  int channels;
  float origin, pitch;
  int first_variance, variances;  ///< by a cluster's size; none along strips
};

struct SensorShape {
  int first_corner, corners;
  float var_u, var_v;   ///< of a hit that brings none; 0 along strips
  float low_v, high_v;  ///< of the outline
  float half_u;         ///< of a trapezoid or rectangle, at v = 0; else 0
  float half_u_per_v;
  SensorAxis axes[2];
};

/// Cuts a layer into patches that list the modules near them. The coordinates are those of a kind's `chart`.
struct PatchGrid {
  int first_patch;
  int columns, rows;
  float first_low, second_low;
  float columns_per_unit, rows_per_unit;
};

struct ModuleTables {
  int count;  ///< 0 for a detector of layers alone
  bool has_cells;
  bool has_stereo;
  const ModuleFrame* frames;
  const int* layer_of;  ///< per module, for binning; kDeadLayer if the module or its layer is dead
  const SensorShape* sensors;
  const LocalPoint* corners;
  const float* variances;
  const PatchGrid* grids;    ///< per layer
  const int* patch_start;    ///< in `patch_modules`
  const int* patch_modules;  ///< the nearest first
};

}  // namespace sagitta::tracking
