#include "simulation/simulate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "io/files/folder_lock.hpp"
#include "validation/truth_files.hpp"

namespace sagitta::cli {
namespace {

struct SimulateOptions {
  std::string out;
  StreamOptions stream{"toy"};
  simulation::SimulationConfig config;
  double max_eta = 0;
  int events = 10;
  int seed = 1;
  bool force = false;
};

std::string name_of(int event) { return fmt::format("event{:09}", event); }

/// Throws SettingsError if a file would be lost, or would be read in place of a simulated one.
/// Returns how many hits files of other events there are.
std::size_t check_folder(const SimulateOptions& options) {
  static constexpr std::array kWritten{"hits.csv", "truth.csv", "particles.csv", "cells.csv"};
  static constexpr std::array kPreferred{"spacepoint.csv", "spacepoints.csv", "measurements.csv",
                                         "particles_simulated.csv", "particles_initial.csv"};
  std::size_t others = 0;
  for (const auto& file : std::filesystem::directory_iterator(options.out)) {
    const std::string name = file.path().filename();
    const std::string event = name.substr(0, name.rfind('-'));
    const std::string table = name.substr(name.rfind('-') + 1);
    const auto is_table = [&](const char* beginning) { return table.starts_with(beginning); };  // or a compressed one
    const std::uint64_t number = event_number(event);
    if (std::cmp_greater_equal(number, options.events) || event != name_of(static_cast<int>(number))) {
      others += is_table("hits.csv") && !name.starts_with('.') ? 1 : 0;
    } else if (std::ranges::any_of(kPreferred, is_table)) {
      throw SettingsError(file.path().string() + " would be read in place of a simulated file; give another --out");
    } else if (std::ranges::any_of(kWritten, is_table)) {
      if (!is_regular_file(file.symlink_status()))
        throw SettingsError(file.path().string() + " is not a regular file; move it, or give another --out");
      if (!options.force) throw SettingsError(file.path().string() + " exists; --force overwrites it");
    }
  }
  return others;
}

int simulate(const SimulateOptions& options) {
  const Detector detector = resolve(options.stream.load(), options.stream.detector).detector;
  if (options.config.with_cells && !(detector.modules && detector.modules->has_ids && detector.modules->has_channels()))
    throw SettingsError(
        fmt::format("--cells needs modules with ids and a pitch, and detector '{}' has none", detector.name));
  const FolderLock lock(options.out);
  if (const std::size_t others = check_folder(options); others > 0)
    remark(fmt::format("{} also holds {} events that are not of this run", options.out, others));
  std::size_t hits = 0;
  for (int event = 0; event < options.events; ++event) {
    const auto made = simulation::simulate(
        detector, options.config, static_cast<std::uint64_t>(options.seed) << 32 | static_cast<unsigned>(event));
    validation::write_event(options.out, name_of(event), made);
    hits += made.hits.size();
  }
  fmt::print("{} events of detector '{}' with {} hits are in {}\n", options.events, detector.name, hits, options.out);
  return kAllDone;
}

}  // namespace

void add_simulate(const Command& program) {
  const Command command = program.subcommand("simulate", "Write events with truth",
                                             "sagitta simulate --detector toy --tracks 5000 --out events");
  const auto options = std::make_shared<SimulateOptions>();
  simulation::SimulationConfig& config = options->config;
  command.option("--out", "DIR", options->out, "the folder for the events").required();
  options->stream.add_detector_to(command);
  command.option("--events", "N", options->events, "how many events").within(1, 1e9);
  command.option("--tracks", "N", config.tracks, "prompt tracks in each, flat in q/pT").within(0, 1e6);
  command.option("--collisions", "N", config.collisions, "vertices that they share (default: one each)").within(0, 1e6);
  command.option("--min-pt", "GEV", config.min_pt, "the softest track").within(0.01, 1e4);
  command.option("--pt", "GEV", config.fixed_pt, "give every prompt track this momentum").within(0.01, 1e9);
  command
      .option("--max-eta", "ETA", options->max_eta,
              "tracks are flat in eta up to this (default: 1.5 with barrels, or all that planes cover)")
      .within(1e-6, 8);
  command.option("--hit-efficiency", "SHARE", config.hit_efficiency, "the chance that a crossing leaves a hit")
      .within(0, 1);
  command.option("--noise", "RATIO", config.noise, "noise hits per real hit").within(0, 100);
  command.option("--displaced-jets", "N", config.displaced_jets, "jets of six tracks from 10 to 200 mm out")
      .within(0, 1e5);
  command.option("--strays", "N", config.lone_tracks, "lone displaced tracks").within(0, 1e6);
  command.option("--k0s", "N", config.k0s, "K0S decays to two pions").within(0, 1e5);
  command.option("--lambdas", "N", config.lambdas, "Lambda decays to a proton and a pion").within(0, 1e5);
  command.option("--seed", "N", options->seed, "the same seed gives the same events").within(0, 2e9);
  command.flag("--cells", config.with_cells, "also write the cells that the modules fire");
  command.flag("--force", options->force, "overwrite events");
  command.on_run([=] {
    if (options->max_eta > 0) options->config.max_eta = options->max_eta;
    return simulate(*options);
  });
}

}  // namespace sagitta::cli
