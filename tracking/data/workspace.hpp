// The memory that one event needs while it is worked on, as plain pointers into one block on its device.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/event/track.hpp"
#include "tracking/data/tables.hpp"

namespace sagitta::tracking {

/// How a layer's hits are sorted: into phi bins, each cut into bins along v. A window is then one run of hits in each
/// of a few phi bins.
struct LayerGrid {
  int first_bin;
  int phi_bins;
  int v_bins;
  float low;
  float v_bins_per_mm;
  float warp_length;  ///< mm; on a plane, bins grow wider beyond this distance from the axis
};

/// Three hits on a track, from the inside out.
struct Seed {
  int hits[3];
  int id;                          ///< the same on every device, unlike its place in the list; breaks ties
  float curvature, var_curvature;  ///< of its more precise vote; not used for a displaced seed
  float hole_cost;                 ///< of the layers that it skips
  float rarity_score;              ///< for its middle hit having few doublets
  bool has_many_doublets;
};

struct SeedGroup {
  int size, next;
};

/// A cell of the automaton: two doublets that meet in a hit and agree with one track.
struct Triplet {
  static constexpr int kNeighbours = 2;

  Seed seed;
  float weight;            ///< 1, less a little for its chi2 and holes
  int inner[kNeighbours];  ///< the cells whose outer doublet is its inner one, or -1
  int best_inner;
  float counter[2];         ///< the weight of the best chain that ends in it, in even and odd generations
  std::uint64_t successor;  ///< the highest priority of the cells that would continue its chain
};

enum class CandidateStatus : std::uint8_t { kOpen, kAccepted, kRejected };

/// A candidate's path is a list of entries from the outside in: a hit, or a layer crossed without one.
struct Candidate {
  float score;  ///< ranks it against others: a log-likelihood, up to a constant of its pass
  float q_over_pt;
  float var_q_over_pt;
  int id;
  int seed;
  int entries;
  int hits;
  CandidateStatus status;
  bool is_like_chance;  ///< it has holes, before or beyond its last hit, or was picked from very many hits
  /// It competes only once all are known: it may be the outer part of a displaced track, or have wrong inner hits.
  bool waits;
};

/// An entry is a hit's index, or this for a layer without one.
constexpr int hole_entry(int layer) { return -1 - layer; }

enum StatusFlags : std::uint16_t {
  kListFull = 1,
  kSaturated = 2,
  kOverfullBin = 4,
  kOutOfTime = 8,
  kNotFinite = 16,
  kUnsearchable = 32,
  kUnknownModule = 64,
  kUnsortedCells = 128,
  kUnknownChannel = 256,
  kTooManyClusters = 512,
  kBadInput = kNotFinite | kUnknownModule | kUnsortedCells | kUnknownChannel | kTooManyClusters
};

/// Sums over a cluster's cells, whose channels count from those of the first.
struct ClusterSums {
  int first_cell, cells;
  int low_channel0, high_channel0, high_channel1;
  float weight, channel0, channel1;
};

/// What the fit of a track's time needs beyond its parameters.
struct Perigee {
  float x, y, slope;
};

struct RawCluster {
  int module;
  LocalPoint local;
  int cells;
};

/// The work that a middle hit of the gap pass may take, in hits looked at. With 0 it has only its slice's free windows.
struct GapBudget {
  int work;
  int stride;  ///< a power of two; one hit in so many gets it
};

/// The lengths of the lists. They stay on the device, so no stage waits for the host.
struct Counters {
  int clusters;
  int middle_hits;
  int seeds;
  int grouped_seeds;
  int triplets;
  int candidates;
  int first_new_candidate;
  int shortlisted;
  int tracks;
  int tracks_before_round;
  int hits_outside;
  int hits_repeated;
  int hits_noisy;
  int has_full_bin;  ///< one that may be noisy
  int free_hits, free_behind_gaps;
  GapBudget gap_budgets[2];  ///< by Workspace::is_behind_gap
  int status_flags;
  int skipped_middle_hits;    ///< for having too many doublets, in all passes
  int skipped_in_first_pass;  ///< and in the first
  int weak_tracks;            ///< with a low score, and holes or many trials
  float chance_peaks;         ///< that the first transform of the plane may expect, sector by sector
  int skip_pass;
  int marked_bins[kMaxLayers2D];
};

/// The most entries of a candidate. Real tracks have up to about 25.
inline constexpr int kMostEntries = 256;

struct Workspace {
  Counters* counters;
  int* bin_start;
  std::uint64_t* claim;  ///< per measurement: the highest priority of the candidates that have it
  int* strip_keys;       ///< a hash table whose slots stand for the strips
  /// Per measurement, which is a strip where there are strips and else a hit: 1 once a track has it.
  int* measurement_is_used;
  int* used_hits;       ///< per layer: how many are on tracks, or on their strips
  unsigned* used_bits;  ///< the same hits, one bit each
  int* is_behind_gap;   ///< per hit: 1 if as a middle hit it had no hit at all in its inner windows
  SeedGroup* seed_groups;
  const LayerGrid* grids;
  // Per cell. The last two are null if the event lacks them.
  const int *cell_module, *cell_channels;
  const float *cell_value, *cell_time;
  int* cell_parent;   ///< an earlier cell of its cluster, or for the first one itself
  int* cell_cluster;  ///< at first 1 for a cluster's first cell, and in the end the cluster's number
  ClusterSums* cluster_sums;
  RawCluster* clusters;

  // Per module: how many of its strips have fired, and the latest to be listed plus 1. Each strip has the one before.
  int *module_strips, *last_strip;
  int* strip_before;
  float* strip_place;  ///< along its module's u

  // Per hit, in the order of the input or of the clusters. Variances and times are null if the event lacks them.
  float *input_x, *input_y, *input_z;
  int* input_module;  ///< -1 for a hit on none
  float *input_var0, *input_var1, *input_time;
  int *input_bin, *input_arrival, *input_layer, *input_phi_fixed;

  // Per hit, in the order of the bins.
  int* source;
  int* place_in_bin;
  float *x, *y, *z;
  float* time;     ///< in mm of light, or NaN; null if the event has no times
  float* radius;   ///< from the beam
  int* phi_fixed;  ///< azimuth about the beam; 2^32 make a turn
  int* layer;
  int* slice;
  int* round;    ///< in which it is a middle hit, in the current pass
  int* is_used;  ///< 1 once it is on a track, on a track's strip, or masked

  int* strips[2];                        ///< the slots of its two strips
  int *first_triplet, *triplets_around;  ///< the automaton's cells of which it is the middle

  int* layer_bits;  ///< per layer: the bins of azimuth that hold a hit
  int* support;     ///< per hit: the summed weight of the candidates through it

  int* middle_hits;
  int* peak_cells;  ///< the seeds of the transform in two dimensions
  Triplet* triplets;
  Seed *found_seeds, *seeds;  ///< one list, unless seeds are grouped
  Candidate* candidates;
  int* candidate_entries;
  int* shortlist;  ///< the round's candidates that have enough score
  int* accepted;   ///< the candidate of each track
  Track* tracks;
  Perigee* perigees;  ///< per track, if the event has times
  int* track_hits;
  int* first_track_hit;  ///< per track, for a GPU to pack its hits
};

/// All that a stage knows.
struct Job {
  Tables tables;
  Workspace work;
  int hit_capacity;  ///< the number of hits, unless they are clusters
  int cell_count;
  bool has_module_column;  ///< else hits find their modules by position
  int bin_count;
  int zeroed_words;  ///< from the counters on, which the device clears before the first stage
  int strip_slots;   ///< a power of two
  int triplet_capacity;
  int seed_capacity;
  int candidate_capacity;
  int track_capacity;
  int stride;
  bool shared;  ///< several threads work on it
};

/// Where in the pipeline a stage runs.
struct Step {
  Pass pass{};
  int round = 0;
  int generation = 0;           ///< of the automaton
  int iteration = 0;            ///< counts those of ambiguity resolution; a later one's claim beats any earlier one
  bool is_second_sort = false;  ///< of the hits, without the masked ones
  bool is_among_all = false;    ///< all open candidates compete, not only the round's
};

}  // namespace sagitta::tracking
