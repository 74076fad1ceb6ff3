#include "tests/support/samples.hpp"

#include <algorithm>

#include "io/toml/detector_file.hpp"
#include "io/toml/menu_file.hpp"
#include "tests/support/module_detectors.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::testing {

Detector detector_named(std::string_view name) {
  const std::optional<std::string> text = module_detector_text(name);
  return parse_detector(text ? DetectorText{std::string(name), *text} : built_in_detector(name));
}

std::shared_ptr<const tracking::Plan> plan_for(const Detector& detector, const Search& search) {
  return std::make_shared<const tracking::Plan>(detector, search);
}

bool identical(const Reconstruction& a, const Reconstruction& b) {
  const auto same_bytes = [](const auto& x, const auto& y) {
    return std::ranges::equal(std::as_bytes(std::span(x)), std::as_bytes(std::span(y)));
  };
  const auto columns_of = [](const Clusters& own) {
    return std::tie(own.geometry_id, own.local0, own.local1, own.x, own.y, own.z, own.cells);
  };
  if (a.clusters && b.clusters ? columns_of(*a.clusters) != columns_of(*b.clusters) : a.clusters || b.clusters)
    return false;
  return a.has_times == b.has_times && same_bytes(a.tracks, b.tracks) && a.track_hits == b.track_hits &&
         a.hits_outside == b.hits_outside && a.saturated == b.saturated && same_bytes(a.vertices, b.vertices) &&
         a.fired == b.fired && a.is_kept == b.is_kept && a.hits_repeated == b.hits_repeated &&
         a.hits_noisy == b.hits_noisy;
}

bool identical(const Outcome& a, const Outcome& b) {
  if (a.index() != b.index()) return false;
  if (const auto* found = std::get_if<Reconstruction>(&a)) return identical(*found, std::get<Reconstruction>(b));
  return std::string_view(std::get<EventError>(a).what()) == std::get<EventError>(b).what();
}

validation::Ratio displaced_vertex_acceptance(int jets, int events) {
  const Detector toy = detector_named("toy");
  const auto plan = plan_for(toy, {.displaced = true, .menu = parse_menu("default", default_menu_text())});
  cpu::CpuDevice device;
  validation::Ratio accepted;
  for (int event = 0; event < events; ++event) {
    const Hits hits =
        simulation::simulate(toy, {.tracks = 2000, .noise = 0.05, .displaced_jets = jets}, 2 * event + jets).hits;
    accepted.add(has_fired(device.reconstruct(plan, hits.columns()).fired, 0));
  }
  return accepted;
}

std::vector<float> kaon_masses(std::string_view detector, int events) {
  const Detector chosen = detector_named(detector);
  const auto plan = plan_for(chosen, {.min_pt = 0.5F, .displaced = true});
  cpu::CpuDevice device;
  std::vector<float> masses;
  for (int event = 0; event < events; ++event) {
    const Hits hits =
        simulation::simulate(
            chosen, {.tracks = 200, .collisions = 10, .min_pt = 0.5, .hit_efficiency = 0.98, .noise = 0.1, .k0s = 10},
            event)
            .hits;
    for (const Vertex& vertex : device.reconstruct(plan, hits.columns()).vertices) {
      if (vertex.kind == Vertex::Kind::kDisplaced && vertex.tracks == 2) masses.push_back(vertex.mass);
    }
  }
  std::ranges::sort(masses);
  return masses;
}

SimulatedEvent Sample::simulate(std::uint64_t seed, double scale) const {
  simulation::SimulationConfig scaled = config;
  scaled.tracks = static_cast<int>(config.tracks * scale);
  return simulation::simulate(detector_named(detector), scaled, seed);
}

SharedHits Sample::bound(std::uint64_t seed, double scale) const {
  SimulatedEvent event = simulate(seed, scale);
  return HitBinder(detector_named(detector))
      .bind(std::make_shared<const Hits>(std::move(config.with_cells ? event.cells : event.hits)));
}

const std::vector<Sample>& standard_samples() {
  static const std::vector<Sample> kSamples{
      {"paper-500", "toy-2d", {.tracks = 500}},
      {"paper-1000", "toy-2d", {.tracks = 1000}},
      {"toy-100", "toy", {.tracks = 100}},
      {"toy-5000", "toy", {.tracks = 5000}},
      {"toy-rough", "toy", {.tracks = 3000, .hit_efficiency = 0.95, .noise = 0.2}},
      {"toy-displaced",
       "toy",
       {.tracks = 2000, .noise = 0.05, .displaced_jets = 8, .lone_tracks = 50},
       {.displaced = true}},
      {"plane-displaced", "toy-2d", {.tracks = 200, .displaced_jets = 2, .lone_tracks = 10}, {.displaced = true}},
      {"trackml-displaced",
       "trackml",
       {.tracks = 3000, .min_pt = 0.3, .max_eta = 3, .noise = 0.1, .displaced_jets = 8},
       {.min_pt = 1, .displaced = true}},
      // About the hits of 200 collisions, most of them from tracks too soft to be looked for.
      {"trackml-200",
       "trackml",
       {.tracks = 10'000, .collisions = 200, .min_pt = 0.15, .max_eta = 4, .hit_efficiency = 0.98, .noise = 0.15}},
      {"odd-200",
       "odd",
       {.tracks = 10'000, .collisions = 200, .min_pt = 0.15, .max_eta = 3, .hit_efficiency = 0.98, .noise = 0.15}},
      {"trackml-soft",
       "trackml",
       {.tracks = 10'000, .collisions = 200, .min_pt = 0.15, .max_eta = 4, .hit_efficiency = 0.98, .noise = 0.15},
       {.min_pt = 0.3F}},
      {"fixed-target", "fixed-target", {.tracks = 1000, .collisions = 1, .min_pt = 0.15}, {.min_pt = 0.05F}},
      {"target-displaced",
       "fixed-target",
       {.tracks = 500, .collisions = 1, .min_pt = 0.15, .k0s = 10, .lambdas = 10},
       {.min_pt = 0.05F, .displaced = true}},
      {"half-planes",
       "half-planes",
       {.tracks = 400, .collisions = 7, .min_pt = 0.15, .hit_efficiency = 0.99, .noise = 0.02}},
  };
  return kSamples;
}

const std::vector<Sample>& all_samples() {
  static const std::vector<Sample> kSamples = [] {
    std::vector<Sample> samples = standard_samples();
    const simulation::SimulationConfig crowded{
        .tracks = 4000, .collisions = 100, .min_pt = 0.3, .max_eta = 2.5, .noise = 0.1};
    simulation::SimulationConfig cells = crowded;
    cells.with_cells = true;
    samples.insert(samples.end(), {{"velo", "velo", {.tracks = 400, .collisions = 7, .min_pt = 0.15}, {.min_pt = 0.2F}},
                                   {"inclined", "inclined", crowded, {.min_pt = 0.5F}},
                                   {"stereo", "stereo", {.tracks = 1000}},
                                   {"strips", "strips", {.tracks = 300}},
                                   {"telescope", "telescope", {.tracks = 50}},
                                   {"timed", "timed", crowded},
                                   {"timed-cells", "timed", cells}});
    return samples;
  }();
  return kSamples;
}

}  // namespace sagitta::testing
