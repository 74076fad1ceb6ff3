#include "analysis/truth_files.hpp"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "common/files/atomic_file.hpp"
#include "common/files/hits_file.hpp"

namespace sagitta::analysis {
namespace {

namespace fs = std::filesystem;

fs::path beside(const EventFile& event, std::initializer_list<std::string_view> tables) {
  for (const std::string_view table : tables) {
    if (const auto path = find_table(event.path.parent_path(), event.name, table)) return *path;
  }
  throw EventError(
      fmt::format("{}: there is no {}-{}.csv beside it", event.path.string(), event.name, *tables.begin()));
}

/// One column, or the five that ACTS writes from version 44.
class ParticleId {
 public:
  explicit ParticleId(const TableReader& table) : table_(table) {
    for (const char* name : {"particle_id", "particle_id_pv", "particle_id_sv", "particle_id_part", "particle_id_gen",
                             "particle_id_subpart"}) {
      if (const auto column = table.find({name})) columns_.push_back(*column);
    }
  }

  [[nodiscard]] bool exists() const { return !columns_.empty(); }
  [[nodiscard]] std::int64_t read() const {
    if (!exists()) table_.fail("there is no column particle_id");
    std::uint64_t id = 0;
    for (const int column : columns_) id = id * 0x9E3779B97F4A7C15 + static_cast<std::uint64_t>(table_.integer(column));
    return static_cast<std::int64_t>(id);
  }

 private:
  const TableReader& table_;
  std::vector<int> columns_;
};

std::vector<Particle> read_particles(const fs::path& path) {
  TableReader table(path, {{"px", "py", "pz"}});
  const ParticleId id(table);
  std::array<int, 6> columns{};
  std::ranges::transform(std::array{"vx", "vy", "vz", "px", "py", "pz"}, columns.begin(),
                         [&](const char* name) { return table.column(name); });
  const auto charge = table.find({"q"});
  std::vector<Particle> particles;
  while (table.next_row()) {
    Particle& particle = particles.emplace_back();
    particle.id = id.read();
    if (charge) particle.charge = static_cast<int>(std::lround(table.number(*charge)));
    for (int i = 0; i < 6; ++i) (i < 3 ? particle.vertex : particle.momentum)[i % 3] = table.number(columns[i]);
  }
  return particles;
}

struct HitRows {
  std::vector<TrueHit> hits;
  bool has_particles;
  bool is_space_points;
};

/// Without layer columns each hit counts as a layer of its own.
HitRows read_hit_rows(const fs::path& path) {
  TableReader table(path, {{"x", "y"}, {"tx", "ty", "tz"}});
  const ParticleId particle(table);
  const auto id = table.find(kIdColumns);
  const auto geometry = table.find({"geometry_id", "geometry_id_1"});
  const auto volume = table.find({"volume_id"});
  const auto layer = table.find({"layer_id"});
  HitRows rows{{}, particle.exists(), id && !table.find({"hit_id"})};
  for (std::int64_t row = 1; table.next_row(); ++row) {
    TrueHit hit{id ? table.integer(*id) : row, particle.exists() ? particle.read() : kNoise, row};
    constexpr std::int64_t kVolumeAndLayer = static_cast<std::int64_t>(0xFF00FFF000000000);
    if (geometry) hit.layer = table.integer(*geometry) & kVolumeAndLayer;
    if (layer) hit.layer = (volume ? table.integer(*volume) % 65536 * 65536 : 0) + table.integer(*layer) % 65536;
    rows.hits.push_back(hit);
  }
  return rows;
}

using Labels = std::unordered_map<std::int64_t, TrueHit>;

Labels trackml_labels(const fs::path& path) {
  TableReader table(path, {{"hit_id", "particle_id"}});
  const int id = table.column("hit_id");
  const int particle = table.column("particle_id");
  const auto weight = table.find({"weight"});
  Labels labels;
  while (table.next_row())
    labels[table.integer(id)] = {0, table.integer(particle), 0, weight ? table.number(*weight) : 0};
  return labels;
}

/// The map's hit_id is a row of the simulated hits, from 0.
Labels space_point_labels(const EventFile& event) {
  const auto simulated = read_hit_rows(beside(event, {"hits"})).hits;
  TableReader table(beside(event, {"measurement-simhit-map"}), {{"measurement_id", "hit_id"}});
  const int measurement = table.column("measurement_id");
  const int row = table.column("hit_id");
  Labels labels;
  while (table.next_row()) {
    if (static_cast<std::uint64_t>(table.integer(row)) >= simulated.size())
      table.fail("hit_id is not a row of the simulated hits");
    labels.try_emplace(table.integer(measurement), simulated[table.integer(row)]);
  }
  return labels;
}

}  // namespace

void write_event(const fs::path& folder, std::string_view name, const SimulatedEvent& event) {
  const auto file = [&](std::string_view table, std::string header) {
    return FileText{folder / fmt::format("{}-{}.csv", name, table), std::move(header)};
  };
  std::array files{file("particles", "particle_id,vx,vy,vz,px,py,pz,q\n"), file("truth", "hit_id,particle_id\n"),
                   file("hits", "hit_id,x,y,z,volume_id,layer_id\n")};
  for (const Particle& particle : event.truth.particles) {
    fmt::format_to(std::back_inserter(files[0].text), "{},{:.7g},{:.7g},{}\n", particle.id,
                   fmt::join(particle.vertex, ","), fmt::join(particle.momentum, ","), particle.charge);
  }
  const Hits& hits = event.hits;
  for (std::size_t hit = 0; hit < hits.size(); ++hit) {
    fmt::format_to(std::back_inserter(files[1].text), "{},{}\n", hits.id[hit], event.truth.hits[hit].particle);
    fmt::format_to(std::back_inserter(files[2].text), "{},{},{},{},1,{}\n", hits.id[hit], hits.x[hit], hits.y[hit],
                   hits.z[hit], event.truth.hits[hit].layer);
  }
  write_files(files);
}

Truth read_truth(const EventFile& event) {
  HitRows rows = read_hit_rows(event.path);
  const bool has_truth_file = find_table(event.path.parent_path(), event.name, "truth").has_value();
  if (has_truth_file || !rows.has_particles) {
    const Labels labels =
        rows.is_space_points && !has_truth_file ? space_point_labels(event) : trackml_labels(beside(event, {"truth"}));
    std::erase_if(rows.hits, [&](const TrueHit& hit) { return !labels.contains(hit.hit_id); });
    for (TrueHit& hit : rows.hits) {
      hit.particle = labels.at(hit.hit_id).particle;
      hit.weight = labels.at(hit.hit_id).weight;
    }
  }
  return {read_particles(beside(event, {"particles", "particles_initial", "particles_simulated"})),
          std::move(rows.hits)};
}

}  // namespace sagitta::analysis
