#include "tracking/finalization/finalize_event.hpp"

#include <algorithm>
#include <cmath>

#include "tracking/ambiguity/curlers.hpp"
#include "tracking/data/radix_sort.hpp"
#include "tracking/finalization/dense_events.hpp"
#include "tracking/trigger/trigger.hpp"
#include "tracking/vertexing/vertices.hpp"

namespace sagitta::tracking {
namespace {

void blank(Track& track, Parameter parameter) {
  track.parameters[parameter] = NAN;
  for (int other = 0; other < kParameters; ++other) track.covariance[packed(parameter, other)] = NAN;
}

bool is_sound(const Track& track, const Tables& tables) {
  float sum = track.chi2;
  for (const float parameter : track.parameters) sum += parameter;
  return track.hit_count >= tables.min_hits && std::isfinite(sum);
}

/// Tracks come in the order in which threads happened to finish; here they get one that follows from the event.
Reconstruction arrange(const Tables& tables, const RawTracks& raw, bool has_times) {
  std::vector<std::uint64_t> order;
  order.reserve(raw.counters.tracks);
  std::size_t hit_total = 0;
  for (int index = 0; index < raw.counters.tracks; ++index) {
    const Track& track = raw.tracks[index];
    if (!is_sound(track, tables)) continue;
    order.push_back(keyed(tables.has_field ? std::abs(track.parameters[kQOverPt]) : track.parameters[kPhi], index));
    hit_total += track.hit_count;
    __builtin_prefetch(raw.hits_of(index).data());  // what a GPU has sent is in no cache
  }
  sort_by_key(order);
  for (auto tie = order.begin(); tie != order.end();) {
    const auto end = std::find_if(tie, order.end(), [&](std::uint64_t entry) { return entry >> 32 != *tie >> 32; });
    std::sort(tie, end, [&](std::uint64_t a, std::uint64_t b) {
      return std::ranges::lexicographical_compare(raw.hits_of(static_cast<int>(a)), raw.hits_of(static_cast<int>(b)));
    });
    tie = end;
  }

  Reconstruction result{.has_times = has_times};
  result.hits_outside = raw.counters.hits_outside;
  result.hits_repeated = raw.counters.hits_repeated;
  result.hits_noisy = raw.counters.hits_noisy;
  result.tracks.reserve(order.size());
  result.track_hits.resize(hit_total);
  auto next_hit = result.track_hits.begin();
  for (const std::uint64_t entry : order) {
    const auto index = static_cast<int>(entry);
    Track& track = result.tracks.emplace_back(raw.tracks[index]);
    track.vertex = 0;
    if (!has_times) track.time = track.sigma_time = NAN;
    if (!tables.has_field) blank(track, kQOverPt);
    if (!tables.hit_model.has_z()) blank(track, kZ0), blank(track, kEta);
    next_hit = std::ranges::reverse_copy(raw.hits_of(index), next_hit).out;
  }
  return result;
}

Clusters clusters_of(const ModuleTable& table, std::span<const RawCluster> raw) {
  Clusters clusters{.geometry_id = std::vector<std::uint64_t>(raw.size()),
                    .cells = std::vector<std::int32_t>(raw.size())};
  for (auto* column : {&clusters.local0, &clusters.local1, &clusters.x, &clusters.y, &clusters.z})
    column->resize(raw.size());
  for (std::size_t row = 0; row < raw.size(); ++row) {
    const RawCluster cluster = raw[row];
    const Module& module = table.modules[cluster.module];
    const Triple at = module.at(cluster.local);
    clusters.geometry_id[row] = module.id;
    clusters.local0[row] = cluster.local[0], clusters.local1[row] = cluster.local[1];
    clusters.x[row] = at[0], clusters.y[row] = at[1], clusters.z[row] = at[2];
    clusters.cells[row] = cluster.cells;
  }
  return clusters;
}

void add_vertices(const Plan& plan, HitColumns hits, Reconstruction& found, const WorkControl& control) {
  DisplacedVertices displaced{.vertex_of_track = std::vector<int>(found.tracks.size())};
  if (plan.search().displaced) displaced = find_displaced_vertices(plan, hits, found, control);
  found.saturated |= displaced.has_skipped_tracks;
  add_primary_vertices(plan, displaced.vertex_of_track, found);
  if (displaced.vertices.empty()) return;
  for (std::size_t track = 0; track < found.tracks.size(); ++track) {
    if (const int vertex = displaced.vertex_of_track[track]; vertex != 0)
      found.tracks[track].vertex = static_cast<int>(found.vertices.size()) + vertex;
  }
  found.vertices.append_range(displaced.vertices);
}

}  // namespace

Reconstruction finalize_event(const Plan& plan, HitColumns hits, const RawTracks& raw, const WorkControl& control) {
  Reconstruction found = arrange(plan.tables(), raw, plan.tables().measures_time && hits.time.size() == hits.size());
  if (hits.are_cells)
    hits = found.clusters
               .emplace(clusters_of(*plan.detector().modules, {raw.clusters, raw.clusters + raw.counters.clusters}))
               .columns();
  found.saturated = is_saturated(plan.tables(), raw.counters, hits.size(), found);
  drop_later_arcs(plan, found);
  add_vertices(plan, hits, found, control);
  plan.frame().take_to_lab(found);
  found.fired = decide(plan.search().menu, plan.detector(), hits, found);
  return found;
}

}  // namespace sagitta::tracking
