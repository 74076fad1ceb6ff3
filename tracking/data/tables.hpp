// The flat, read-only form of a Plan that the stages use. Its pointers are valid on the device that runs them.
#pragma once

#include <cstdint>

#include "common/detector/detector.hpp"
#include "tracking/data/module_tables.hpp"

namespace sagitta::tracking {

/// Which type of geometry/surface_kinds.hpp describes the layers.
enum class SurfaceKind : std::uint8_t { kCylindersAndDiscs, kPlanes };

/// What follows from the coordinates that hits have. planning/hit_models.hpp has a row for each case.
struct HitModel {
  int coordinates;          ///< measured on a layer: 2, or 1 in the transverse plane alone
  bool orders_bins_by_phi;  ///< else the hits of a bin keep the order of the input
  bool has_local_density;   ///< bins around a road hold enough hits to count; else hits are taken as even in a layer
  float repeat_distance;    ///< mm; nearer hits are one
  int hits_per_harmless_repeat;
  int min_candidates_per_hit;  ///< the lists' capacity
  float max_shared_fraction;   ///< of a track's hits
  float max_chance_hit_fraction;

  [[nodiscard]] constexpr bool has_z() const { return coordinates == 2; }
};

/// A layer as the stages need it. Its coordinate `v` is z on a barrel and r on a disc.
///
/// Behind a target the stages work in a rotated frame (geometry/frame.hpp), where a plane lies at constant x. The
/// filter treats it as a flat barrel, with y for rphi. Its extent and slices go by the distance from the x axis.
struct Surface {
  int is_disc;
  int is_live;
  int is_coarse;  ///< its hits say too little about the slope to vote
  int is_ideal;   ///< hits truly lie on the surface, so their scatter across it is only error
  float position;
  float half_thickness;
  float low, high;
  float first_low, first_high, second_low, second_high;  ///< the outline: x and y on a disc, y and z on a plane
  float facing_x, facing_y, least_facing;
  float margin;  ///< how far outside the extent a track may seem to pass and still have a hit
  float behind;  ///< how far a track may be past a dead layer that lies among the modules of a live one
  float var_rphi, var_r, var_z;
  float cov_rphi_z;  ///< on a plane
  float material;
  float scattering;       ///< scattering_power of the material, for first guesses
  float sensor_material;  ///< the part of it that each module has
  float support;          ///< the position of the rest
  float hole_cost;        ///< -log of the chance that a crossing leaves no hit
  int first_slice;
  int slices;
  float slices_per_mm;
  float var_time;  ///< in mm^2 of light; 0 if it measures none
  int has_strip_modules;
};

/// Turns a place on a plane into the numbers of its sensor and of its front and back strips.
struct StripAxes {
  int is_pixel;
  float front_by_y, front_by_z;
  float back_by_y, back_by_z;
  float sensor_by_y, sensor_by_z;
};

inline constexpr int kNoLayer = -1;
inline constexpr int kDeadLayer = -2;
/// The hits of those two go to bins behind all others.
inline constexpr int kSpareBins = 2;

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
  enum Kind : std::uint8_t { kUniform, kAxial, kBox };

  Kind kind;
  bool is_dipole;  ///< it lies across the beam, so a track may cross all, some or none of it between two hits
  const float* br;
  const float* bz;
  const float* box;  ///< bx, by and bz for each node; z changes fastest
  int nodes[3];      ///< an axial map has r in place of x, and no y
  float low[3];
  float nodes_per_mm[3];
  float longest_step;  ///< along x, over which two points tell a box's field
  float central_bend;  ///< signed curvature per unit of q/pT at the beam spot, or on average behind a target
};

/// How far a prompt track's chord to a neighbouring layer may deviate from a straight line from the beam spot. The
/// parts add linearly, so they allow a little more than a vote's own errors do.
struct DoubletTolerances {
  float half_curvature, kink, across, radial;
  float slope, slope_share, z, z_per_slope;
};

/// Where the hits of a neighbouring layer can vote for the middle hits of one slice, and how sharp those votes are.
struct LayerPairWindow {
  int layer;
  float low, high;     ///< the window in v
  int half_phi_fixed;  ///< and in azimuth, about the middle hit
  /// On a plane the window lies about the middle hit's projection from the target, which scales y and z by this.
  float projection;
  float half_y, half_z;
  float hole_cost;        ///< of the layers between the two
  float curvature_scale;  ///< makes up for a field that differs from that of the middle hit's other votes
  float max_curvature;
  float max_sine;    ///< of a displaced track's chord to the middle hit's radius
  float var_across;  ///< of the two hits, across the track
  float var_radial;
  float var_z;
  float var_curvature;  ///< the part that is the same for all votes: the width of the beam
  float var_field;      ///< relative, from the field's change between the hits
  float var_tilt;       ///< of the slope, per curvature squared, from the field's other components
  float scattering;     ///< variance of the kink in azimuth at the softest momentum
  DoubletTolerances tolerances;
  float time_margin;  ///< mm of light by which the two hits' times may be off; 0 unless both layers measure time
  float slowness2;    ///< (mass / pT)^2 of the slowest particle that is looked for
};

/// A stretch of a layer whose hits have the same neighbours.
struct Slice {
  int round;  ///< in which its hits are middle hits
  int first_window;
  int inner_windows;
  int outer_windows;
  float free_hole_cost;          ///< in the gap pass, windows up to this hole cost are searched whatever the budget
  float softness_per_curvature;  ///< squared: turns a curvature into a share of the softest track's scattering
  float least_softness;          ///< 1 without a field, where any track may be the softest
  float bend;                    ///< on a plane: its votes' curvature per unit of q/pT
  bool has_rarity_score;         ///< its tracks have few hits, so few competing doublets add to their score
  // Where tracks cross many layers, other slices give them further chances.
  bool has_one_seed;      ///< for each middle hit
  float worthwhile_hits;  ///< a middle hit with more in the windows of a side is passed over; 0 for no such limit
};

inline constexpr int kNeverMiddle = 100;
/// The gap pass has two rounds. A slice's round there is the second, or this one if it depends on the budget.
inline constexpr int kGapRounds = 2;
inline constexpr int kSlicesPerGroup = 4;

/// Where a row's circles meet a layer.
struct Hough2DShift {
  int shift;    ///< the layer's azimuth less the bin's, in fixed point
  float slope;  ///< its derivative by curvature, in radians times mm
};

/// A vector may read so many past the last.
inline constexpr int kSpareShifts = 8;

/// One transform of the transverse plane. Rows are curvatures; a bin is the azimuth at a middle radius.
struct Hough2DGrid {
  int rows;
  int bin_bits;  ///< a row has 2^bin_bits bins
  int overhang;  ///< more bins than any shift
  int max_misses;
  const float* curvature;
  const int* reach;            ///< per row: the layers that the track gets to
  const Hough2DShift* shifts;  ///< per layer and row
  const int* half_width;       ///< per layer: half the width of a hit's vote, in fixed point
  const float* weight;         ///< per layer: 1 / variance of the azimuth

  [[nodiscard]] constexpr int sector_words() const { return (1 << bin_bits) / 32; }
  [[nodiscard]] constexpr int words_per_layer() const { return sector_words() + 2 * overhang; }
};

inline constexpr int kHough2DRounds = 3;
inline constexpr int kMaxLayers2D = 32;
inline constexpr int kMostMisses = 3;

enum class Method : std::uint8_t { kHough2D, kPrompt, kAutomaton, kDisplaced, kGaps };

/// One search, over the hits that those before it have left.
struct Pass {
  Method method;
  std::uint8_t number;
  std::int8_t heading;  ///< 1 if its tracks meet the layers in the tables' order, -1 if in reverse
  std::uint8_t rounds;
  int first_slice;  ///< each pass has its own slices
  float max_q_over_pt;

  /// Whether a seed's hits may have measuring layers between them.
  [[nodiscard]] constexpr bool skips_layers() const { return method == Method::kAutomaton || method == Method::kGaps; }
};

inline constexpr int kMostPasses = 16;

struct Tables {
  const Surface* surfaces;  ///< in an order in which any outgoing track meets them
  /// The same with the errors of strips' middles, where `surfaces` has those of stereo pairs.
  const Surface* road_surfaces;
  int layer_count;
  int live_layers;
  int innermost_barrel;  ///< of the live ones that measure z, or -1
  int longest_path;      ///< the most layers that one track crosses
  int min_hits;
  int seed_groups;  ///< 0 if seeds are followed as they come
  SurfaceKind surface_kind;
  HitModel hit_model;
  ParticleHypothesis particle;
  bool has_discs;

  bool has_outlines;
  bool has_half_layers;  ///< of modules on one side of the beam, so that any seed may have layers between its hits
  bool has_strips;
  bool has_coarse;
  bool has_unplaced_hits;  ///< on modules with strips or coarse pixels, so that a fit cannot start from them
  bool has_material;
  bool has_overlaps;
  bool has_field;
  bool has_automaton;
  bool measures_time;
  float max_q_over_pt;  ///< of any pass
  BeamSpot beam;
  float z0_reach;  ///< about the beam spot
  FieldGrid field;
  LayerLookup lookup;
  ModuleTables modules;
  const StripAxes* strip_axes;  ///< per layer
  /// By from * layer_count + to: the first layer with material that a track may cross between them, or else `to`.
  /// The first table serves seeds of neighbouring layers, and leaves out the layers that vote.
  const int* first_between[2];
  const int* group_order;  ///< of the seed groups, so that those on one side of the beam follow each other
  const Slice* slices;
  const LayerPairWindow* windows;
  Pass passes[kMostPasses];
  int pass_count;
  int headings;        ///< 2 if each pass runs in either direction
  bool has_wide_pass;  ///< a displaced one that was not asked for, and stays near the beam
  float displaced_radius;
  float displaced_impact;
  Hough2DGrid hough_2d[kHough2DRounds];
};

}  // namespace sagitta::tracking
