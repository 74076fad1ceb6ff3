#include "validation/truth_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <utility>
#include "io/csv/hits_file.hpp"
#include "io/files/atomic_file.hpp"

namespace sagitta::validation {
namespace {

namespace fs = std::filesystem;

/// The last of the tables is the one that a message asks for.
fs::path beside(const EventFile& event, std::initializer_list<std::string_view> tables) {
  for (const std::string_view table : tables) {
    if (const auto path = find_table(event.path.parent_path(), event.name, table)) return *path;
  }
  throw EventError(
      fmt::format("{}: there is no {}-{}.csv beside it", event.path.string(), event.name, *std::rbegin(tables)));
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

  std::int64_t read() {
    if (!exists()) table_.fail("there is no column particle_id");
    std::uint64_t bits = 0;
    for (const int column : columns_)
      bits = bits * 0x9E3779B97F4A7C15 + static_cast<std::uint64_t>(table_.integer(column));
    const auto id = static_cast<std::int64_t>(bits);
    if (id >= 0) return id;
    (table_.text(columns_.front()).starts_with('-') ? negative_ids_ : unsigned_ids_).insert(id);
    if (negative_ids_.contains(id) && unsigned_ids_.contains(id))
      table_.fail(fmt::format("the particles {} and {} have the same 64 bits; give one another id", id, bits));
    return id;
  }

  [[nodiscard]] const std::unordered_set<std::int64_t>& unsigned_ids() const { return unsigned_ids_; }

 private:
  const TableReader& table_;
  std::vector<int> columns_;
  std::unordered_set<std::int64_t> negative_ids_, unsigned_ids_;
};

[[noreturn]] void refuse_repeated(const TableReader& table, std::string_view what) {
  table.fail(fmt::format("this {} is on an earlier line too; a file holds one event", what));
}

void read_particles(const fs::path& path, Truth& truth) {
  TableReader table(path, {{"px", "py", "pz"}});
  ParticleId id(table);
  std::array<int, 6> columns{};
  std::ranges::transform(std::array{"vx", "vy", "vz", "px", "py", "pz"}, columns.begin(),
                         [&](const char* name) { return table.column(name); });
  const auto charge = table.find({"q"});
  std::unordered_set<std::int64_t> seen;
  while (table.next_row()) {
    Particle& particle = truth.particles.emplace_back();
    for (int i = 0; i < 6; ++i) (i < 3 ? particle.vertex : particle.momentum)[i % 3] = table.number(columns[i]);
    if (charge) particle.charge = static_cast<int>(std::lround(table.number(*charge)));
    particle.id = id.read();
    if (!seen.insert(particle.id).second) refuse_repeated(table, "particle");
  }
  truth.unsigned_ids = id.unsigned_ids();
}

struct HitRows {
  std::vector<TrueHit> hits;
  bool has_particles;
  bool has_measurement_ids;
};

/// Without layer columns each hit counts as a layer of its own.
HitRows read_hit_rows(const fs::path& path) {
  HitsTable file(path.string(), open_bytes(path), {.modules = true});
  TableReader& table = file.table;
  ParticleId particle(table);
  const auto id = file.places.id;
  const auto geometry = table.find({"geometry_id", "geometry_id_1"});
  const auto volume = table.find({"volume_id"});
  const auto layer = table.find({"layer_id"});
  HitRows rows{{}, particle.exists(), id && !table.find({"hit_id"})};
  for (std::int64_t row = 1; table.next_row(); ++row) {
    table.number(file.places.x ? *file.places.x : table.column("local0"));  // shows the decimal mark
    TrueHit hit{id ? table.integer(*id) : row, particle.exists() ? particle.read() : kNoise, row};
    constexpr std::int64_t kVolumeAndLayer = static_cast<std::int64_t>(0xFF00FFF000000000);
    if (geometry) hit.layer = table.integer(*geometry) & kVolumeAndLayer;
    if (layer) hit.layer = (volume ? table.integer(*volume) % 65536 * 65536 : 0) + table.integer(*layer) % 65536;
    rows.hits.push_back(hit);
  }
  return rows;
}

using Labels = std::unordered_map<std::int64_t, TrueHit>;

/// A hit that several particles made has a row for each, one after the other, and the first counts.
template <class ReadLabel>
Labels read_labels(TableReader& table, std::string_view id_name, ReadLabel read_label) {
  const int column = table.column(id_name);
  Labels labels;
  std::int64_t previous = 0;
  while (table.next_row()) {
    const TrueHit label = read_label();
    const std::int64_t id = table.integer(column);
    if (!labels.try_emplace(id, label).second && id != previous) refuse_repeated(table, id_name);
    previous = id;
  }
  return labels;
}

Labels trackml_labels(const fs::path& path) {
  TableReader table(path, {{"hit_id", "particle_id"}});
  ParticleId particle(table);
  const auto weight = table.find({"weight"});
  return read_labels(table, "hit_id",
                     [&] { return TrueHit{0, particle.read(), 0, weight ? table.number(*weight) : 0}; });
}

/// The map's hit_id is a row of the simulated hits, from 0.
Labels measurement_labels(const EventFile& event) {
  const auto simulated = read_hit_rows(beside(event, {"hits"})).hits;
  TableReader table(beside(event, {"measurement-simhit-map"}), {{"measurement_id", "hit_id"}});
  const int row = table.column("hit_id");
  return read_labels(table, "measurement_id", [&] {
    if (static_cast<std::uint64_t>(table.integer(row)) >= simulated.size())
      table.fail("hit_id is not a row of the simulated hits");
    return simulated[table.integer(row)];
  });
}

}  // namespace

Truth read_cluster_truth(const EventFile& cells, const fs::path& clusters_file) {
  const EventFile labelled{cells.name, beside(cells, {"measurements", "hits"})};
  Truth truth = read_truth(labelled);
  std::unordered_map<std::int64_t, TrueHit> label_of;
  for (const TrueHit& hit : std::exchange(truth.hits, {})) label_of[hit.hit_id] = hit;
  const Hits hits = read_hits(labelled.path, {.modules = true});
  std::unordered_multimap<std::uint64_t, std::size_t> on_module;
  for (std::size_t hit = 0; hit < hits.geometry_id.size(); ++hit) on_module.emplace(hits.geometry_id[hit], hit);
  const bool is_local = !hits.local0.empty() && !hits.local1.empty();
  const Hits modules = read_hits(clusters_file, {.modules = true});
  const Hits positions = is_local ? Hits{} : read_hits(clusters_file);
  for (std::size_t cluster = 0; cluster < modules.size(); ++cluster) {
    const auto [first, end] = on_module.equal_range(modules.geometry_id[cluster]);
    const auto nearest = std::ranges::min_element(first, end, {}, [&](const auto& entry) {
      const std::size_t hit = entry.second;
      return is_local
                 ? std::hypot(hits.local0[hit] - modules.local0[cluster], hits.local1[hit] - modules.local1[cluster])
                 : std::hypot(hits.x[hit] - positions.x[cluster], hits.y[hit] - positions.y[cluster],
                              hits.z[hit] - positions.z[cluster]);
    });
    const auto label = nearest == end ? label_of.end() : label_of.find(hits.id[nearest->second]);
    if (label != label_of.end()) truth.hits.emplace_back(label->second).hit_id = modules.id[cluster];
  }
  return truth;
}

Truth read_truth(const EventFile& event) {
  HitRows rows = read_hit_rows(event.path);
  const bool has_truth_file = find_table(event.path.parent_path(), event.name, "truth").has_value();
  if (has_truth_file || !rows.has_particles) {
    const Labels labels = rows.has_measurement_ids && !has_truth_file ? measurement_labels(event)
                                                                      : trackml_labels(beside(event, {"truth"}));
    std::erase_if(rows.hits, [&](const TrueHit& hit) { return !labels.contains(hit.hit_id); });
    for (TrueHit& hit : rows.hits) {
      hit.particle = labels.at(hit.hit_id).particle;
      hit.weight = labels.at(hit.hit_id).weight;
    }
  }
  Truth truth{.hits = std::move(rows.hits)};
  // What ACTS has simulated includes the secondaries. Older versions call it particles_initial.
  read_particles(beside(event, {"particles_simulated", "particles_initial", "particles"}), truth);
  return truth;
}

}  // namespace sagitta::validation
