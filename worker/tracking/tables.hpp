// The flat, read-only form of a Plan that the stages use. Its pointers are valid on the device that runs them.
#pragma once

#include <cstdint>

#include "common/model/detector.hpp"

namespace sagitta::tracking {

/// A layer as the stages need it. Its coordinate `v` is z on a barrel and r on a disc.
struct Surface {
  int is_disc;
  int is_live;
  int is_coarse;  ///< its hits say too little about the slope to vote
  int is_ideal;   ///< hits truly lie on the surface, so their scatter across it is only error
  float position;
  float half_thickness;
  float low, high;
  float margin;  ///< how far outside the extent a track may seem to pass and still have a hit
  float var_rphi, var_r, var_z;
  float scattering;
  float energy_loss;
  float hole_cost;  ///< -log of the chance that a crossing leaves no hit
  int first_slice;
  int slices;
  float slices_per_mm;
};

inline constexpr int kNoLayer = -1;
inline constexpr int kDeadLayer = -2;
/// The hits of those two go to cells behind all others.
inline constexpr int kSpareCells = 2;

/// Finds the layer at a point: r and z each fall into a band, and a pair of bands has at most one layer.
struct LayerLookup {
  const int* r_band;
  const int* z_band;
  const int* layer;
  float r_steps, z_steps;
  float steps_per_mm;
  float z_min;
  int z_bands;
};

struct FieldGrid {
  const float* br;
  const float* bz;
  int r_nodes;  ///< 0 for a uniform field
  int z_nodes;
  float r_nodes_per_mm, z_nodes_per_mm;
  float z_min;
  float central_bend;  ///< signed curvature per unit of q/pT at the beam spot
};

/// Where the hits of a neighbouring layer can vote for the pivots of one slice, and how sharp those votes are.
struct Link {
  int layer;
  float low, high;  ///< the window in v
  int half_turn;    ///< and in azimuth, about the pivot
  float max_curvature;
  float max_sine;    ///< of a displaced track's chord to the pivot's radius
  float var_across;  ///< of the two hits, across the track
  float var_radial;
  float var_z;
  float var_curvature;  ///< the part that is the same for all votes: the width of the beam
  float var_field;      ///< relative, from the field's change between the hits
  float scattering;     ///< variance of the kink in azimuth at the softest momentum
};

/// A stretch of a layer whose hits have the same neighbours.
struct Slice {
  int round;  ///< in which its hits are pivots
  int first_link;
  int inner_links;
  int outer_links;
  float softness_per_curvature;  ///< squared: turns a curvature into a share of the softest track's scattering
  float least_softness;          ///< 1 without a field, where any track may be the softest
};

inline constexpr int kNeverPivot = 100;

/// Where a row's circles meet a layer.
struct PlaneCell {
  int shift;    ///< the layer's azimuth less the bin's, in turns
  float slope;  ///< its derivative by curvature, in radians times mm
};

/// One transform of the transverse plane. Rows are curvatures; a bin is the azimuth at a middle radius.
struct PlaneGrid {
  int rows;
  int bin_bits;  ///< a row has 2^bin_bits bins
  int overhang;  ///< more bins than any shift
  int max_misses;
  const float* curvature;
  const int* reach;        ///< per row: the layers that the track gets to
  const PlaneCell* cells;  ///< per layer and row
  const int* half_width;   ///< per layer: how far a hit's vote spreads, in turns
  const float* weight;     ///< per layer: 1 / variance of the azimuth

  [[nodiscard]] constexpr int sector_words() const { return (1 << bin_bits) / 32; }
  [[nodiscard]] constexpr int words_per_layer() const { return sector_words() + 2 * overhang; }
};

inline constexpr int kPlanePasses = 3;
inline constexpr int kMaxPlaneLayers = 32;
inline constexpr int kMostMisses = 3;

struct Tables {
  const Surface* surfaces;  ///< in an order in which any outgoing track meets them
  int layer_count;
  int live_layers;
  int longest_path;  ///< room for the layers that one track crosses
  int min_hits;
  bool measures_z;
  bool has_discs;
  bool has_coarse;
  bool has_material;
  bool has_overlaps;
  bool has_field;
  float max_q_over_pt;
  BeamSpot beam;
  float z0_reach;  ///< about the beam spot
  FieldGrid field;
  LayerLookup lookup;
  const Slice* slices;
  const Link* links;
  int slice_count;  ///< those of the displaced pass follow as many of the prompt pass
  int rounds;
  int displaced_rounds;
  float displaced_radius;
  float displaced_impact;
  PlaneGrid planes[kPlanePasses];
};

}  // namespace sagitta::tracking
