#include "display/result.hpp"

#include <cmath>

#include "io/csv/event_files.hpp"
#include "io/csv/table_reader.hpp"

namespace sagitta::display {
namespace {

/// NaN for what the table does not measure.
float measured(TableReader& table, const std::string& name) {
  const auto column = table.find({name});
  return !column || table.text(*column).empty() || table.text(*column) == "inf" ? NAN : table.number(*column);
}

std::int32_t count(const TableReader& table, std::string_view name) {
  const auto column = table.find({name});
  return column ? static_cast<std::int32_t>(table.integer(*column)) : 0;
}

std::map<std::int64_t, Track> read_tracks(const std::filesystem::path& path) {
  TableReader table(path, {{"track_id", "chi2"}});
  std::map<std::int64_t, Track> tracks;
  while (table.next_row()) {
    Track& track = tracks[table.integer(table.column("track_id"))];
    track = {.chi2 = measured(table, "chi2"),
             .ndf = count(table, "ndf"),
             .hit_count = count(table, "hits"),
             .vertex = count(table, "vertex_id")};
    for (int parameter = 0; parameter < kParameters; ++parameter) {
      const std::string name = kParameterNames[parameter];
      const float sigma = measured(table, "sigma_" + name);
      track.parameters[parameter] = measured(table, name);
      track.covariance[packed(parameter, parameter)] = sigma * sigma;
    }
  }
  return tracks;
}

std::vector<Vertex> read_vertices(const std::filesystem::path& path) {
  TableReader table(path, {{"vertex_id", "kind", "x", "y", "z"}});
  std::vector<Vertex> vertices;
  while (table.next_row()) {
    if (count(table, "vertex_id") != std::ssize(vertices) + 1) table.fail("vertices must count up from 1");
    const bool is_primary = table.text(table.column("kind")) == "primary";
    vertices.push_back({.kind = is_primary ? Vertex::Kind::kPrimary : Vertex::Kind::kDisplaced,
                        .tracks = count(table, "tracks"),
                        .ndf = count(table, "ndf"),
                        .position = {measured(table, "x"), measured(table, "y"), measured(table, "z")},
                        .chi2 = measured(table, "chi2"),
                        .mass = measured(table, "mass")});
  }
  return vertices;
}

}  // namespace

Result result_of(const Hits& hits, const Reconstruction& found) {
  Result result{validation::assignments_of(hits, found), {}, found.vertices};
  for (const Track& track : found.tracks) result.tracks.emplace(std::ssize(result.tracks) + 1, track);
  return result;
}

Result read_result(const std::filesystem::path& folder, std::string_view event) {
  Result result{validation::read_assignments(folder, event)};
  if (const auto path = find_table(folder, event, "tracks")) result.tracks = read_tracks(*path);
  if (const auto path = find_table(folder, event, "vertices")) result.vertices = read_vertices(*path);
  return result;
}

}  // namespace sagitta::display
