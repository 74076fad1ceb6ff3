#include <fmt/format.h>

#include <cmath>

#include "io/files/atomic_file.hpp"
#include "validation/truth_files.hpp"

namespace sagitta::validation {
namespace {

template <class... Values>
void append(std::string& text, fmt::format_string<Values...> format, Values&&... values) {
  fmt::format_to(std::back_inserter(text), format, std::forward<Values>(values)...);
}

std::string cells_text(const Hits& cells) {
  std::string text =
      cells.time.empty() ? "geometry_id,channel0,channel1,value\n" : "geometry_id,channel0,channel1,value,t\n";
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    append(text, "{},{},{},{}", cells.geometry_id[cell], cells.channel0[cell], cells.channel1[cell], cells.value[cell]);
    cells.time.empty() ? append(text, "\n") : append(text, ",{}\n", cells.time[cell]);
  }
  return text;
}

}  // namespace

void write_event(const std::filesystem::path& folder, std::string_view name, const SimulatedEvent& event) {
  const Hits& hits = event.hits;
  const bool has_times = !hits.time.empty();
  const bool has_modules = !hits.geometry_id.empty();
  std::string particles = fmt::format("particle_id,vx,vy,vz,px,py,pz,q{}\n", has_times ? ",vt" : "");
  for (const Particle& particle : event.truth.particles) {
    append(particles, "{},{:.7g},{:.7g},{}", particle.id, fmt::join(particle.vertex, ","),
           fmt::join(particle.momentum, ","), particle.charge);
    has_times ? append(particles, ",{:.7g}\n", particle.time) : append(particles, "\n");
  }
  std::string truth = "hit_id,particle_id\n";
  std::string rows =
      fmt::format("hit_id,x,y,z,volume_id,layer_id{}{}\n", has_modules ? ",geometry_id" : "", has_times ? ",t" : "");
  for (std::size_t hit = 0; hit < hits.size(); ++hit) {
    append(truth, "{},{}\n", hits.id[hit], event.truth.hits[hit].particle);
    append(rows, "{},{},{},{},1,{}", hits.id[hit], hits.x[hit], hits.y[hit], hits.z[hit], event.truth.hits[hit].layer);
    if (has_modules) append(rows, ",{}", hits.geometry_id[hit]);
    has_times ? append(rows, ",{}\n", hits.time[hit]) : append(rows, "\n");
  }
  std::vector<FileText> files;
  const auto add = [&](std::string_view table, std::string text) {
    files.push_back({folder / fmt::format("{}-{}.csv", name, table), std::move(text)});
  };
  add("particles", std::move(particles));
  add("truth", std::move(truth));
  if (event.cells.are_cells) add("cells", cells_text(event.cells));
  add("hits", std::move(rows));
  write_files(files);
}

}  // namespace sagitta::validation
