#include <fmt/core.h>

#include "calibration/detector_text.hpp"
#include "calibration/import.hpp"
#include "calibration/infer.hpp"
#include "cli/commands.hpp"
#include "common/detector/hit_binder.hpp"
#include "common/event/limits.hpp"
#include "io/acts/digitization.hpp"
#include "io/csv/event_files.hpp"
#include "io/csv/hits_file.hpp"
#include "io/files/atomic_file.hpp"
#include "io/load_settings.hpp"
#include "io/toml/detector_file.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::cli {
namespace {

struct InferOptions {
  std::vector<std::string> inputs;
  double tesla = 0;
};

struct ImportOptions {
  std::string geometry;
  std::vector<std::string> inputs;
  std::string digitization, field, out;
  bool force = false;
};

std::vector<Hits> read_sample(const std::vector<std::string>& inputs, WantedColumns wanted) {
  constexpr std::size_t kEnoughHits = 400'000;
  constexpr std::size_t kCellsPerHit = 3;
  std::vector<Hits> events;
  std::size_t hits = 0;
  const std::vector<EventFile> files =
      list_events(std::vector<std::filesystem::path>(inputs.begin(), inputs.end()), wanted);
  if (const auto warning = remark_on_unsmeared(files)) remark(*warning);
  for (const EventFile& file : files) {
    if (hits >= kEnoughHits) break;
    const Hits& event = events.emplace_back(read_hits(file.path, wanted));
    hits += event.size() / (event.are_cells ? kCellsPerHit : 1);
  }
  return events;
}

/// An event that fails, such as one past a limit, gives no tracks and leaves the others theirs.
calibration::FoundTracks find_tracks(const Detector& detector, std::span<const Hits> events, float min_pt) {
  cpu::CpuDevice device;
  const auto plan = std::make_shared<const tracking::Plan>(detector, Search{min_pt});
  const HitBinder binder(detector);
  calibration::FoundTracks found{.softest = 1 / plan->tables().max_q_over_pt};
  for (const Hits& hits : events) {
    const SharedHits bound = binder.bind({std::shared_ptr<void>(), &hits});
    Outcome outcome = std::move(device.reconstruct(plan, std::span(static_cast<const HitColumns*>(&bound), 1)).front());
    auto* tracks = std::get_if<Reconstruction>(&outcome);
    found.events.push_back(tracks != nullptr ? std::move(*tracks) : Reconstruction{});
  }
  return found;
}

const char* advice_for(checks::Contradiction::Kind kind) {
  using enum checks::Contradiction::Kind;
  if (kind == kFieldShape) return "No coil fits it, so give 'find' its map with --field";
  if (kind == kFieldStrength) return "Give --field as the tesla at the centre, or 0 if it was off, and the hits in mm";
  if (kind == kLayer) return "Correct that layer in the file, or give it efficiency = 0";
  return "Check --field, and that each file holds one whole event whose particles cross four layers";
}

int tell_contradiction(const checks::Contradiction& contradiction) {
  fmt::print(stderr, "sagitta: the events contradict this file: {}. {}\n", contradiction.finding,
             advice_for(contradiction.kind));
  // With the field's map the rest of the file serves as it is.
  return contradiction.kind == checks::Contradiction::Kind::kFieldShape ? kAllDone : kSomeFailed;
}

int infer(const InferOptions& options) {
  const std::vector<Hits> events = read_sample(options.inputs, {});
  const auto [detector, coil, tracks, contradiction] =
      calibration::infer_detector(events, static_cast<float>(options.tesla), find_tracks);
  const std::string method =
      tracks > 0
          ? fmt::format("Resolutions, material, the field's shape and the beam's position are measured from {} tracks.",
                        tracks)
          : "Too few tracks were found to measure resolutions and material: they are guesses.";
  fmt::print(
      "# Inferred from the hits of {} events; lengths are in mm. Extents reach only as far as hits were seen.\n# "
      "{}\n{}",
      events.size(), method, calibration::detector_text(detector, coil));
  if (contradiction) return tell_contradiction(*contradiction);
  if (tracks == 0) fmt::print(stderr, "sagitta: {} Give more events, and check --field\n", method);
  return kAllDone;
}

/// What is measured and what is guessed, in a sentence or two.
std::string provenance(const calibration::ImportedDetector& imported, std::size_t tracks) {
  const bool is_target = imported.detector.has_target;
  if (tracks > 0) {
    return fmt::format("Material{}{} and the beam's position are measured from {} tracks{}.",
                       imported.has_errors ? "" : ", resolutions",
                       !is_target && imported.detector.field.is_uniform() ? ", the field's shape" : "", tracks,
                       is_target ? "" : "; a beam pipe's material is a guess");
  }
  const char* const material = is_target ? "Only the sensors have material."
                                         : "The material is a guess, which events with enough tracks would measure.";
  return fmt::format("{}{}", material,
                     imported.has_pitches ? "" : " The resolutions are guesses, which --digitization would give.");
}

int import_geometry(const ImportOptions& options) try {
  const std::filesystem::path out = std::filesystem::absolute(options.out);
  if (std::filesystem::exists(out) && !options.force)
    throw SettingsError(options.out + " exists; --force overwrites it");
  LoadedSettings field;
  load_field(options.field, field);
  if (std::filesystem::is_directory(options.geometry))
    throw SettingsError(options.geometry + " is a folder; the geometry's file comes first, and then the events");
  acts::Geometry geometry = acts::read_geometry(options.geometry);
  if (!options.digitization.empty()) acts::apply_digitization(options.digitization, geometry, remark);
  std::vector<std::shared_ptr<const Hits>> events;
  for (Hits& hits : read_sample(options.inputs, {.modules = true, .times = true}))
    events.push_back(std::make_shared<const Hits>(std::move(hits)));

  calibration::ImportedDetector imported = calibration::detector_of(std::move(geometry), events, remark);
  field.field_map ? imported.detector.set_field(*field.field_map)
                  : imported.detector.set_uniform_field(field.field_tesla.value_or(0));
  const auto [detector, coil, tracks, contradiction] = calibration::measure_imported(imported, events, find_tracks);
  const std::string method = provenance(imported, tracks);
  const std::string map = field.field_map ? std::filesystem::proximate(options.field, out.parent_path()).string() : "";
  const std::string text =
      fmt::format("# Imported; lengths are in mm.\n# {}\n{}", method, calibration::detector_text(detector, coil, map));
  const tracking::Plan checked(parse_detector({"the imported detector", text}), {});
  write_file({out, text});
  fmt::print("{} modules in {} layers are in {}. {}\n", detector.modules->modules.size(), checked.tables().live_layers,
             options.out, method);
  return contradiction ? tell_contradiction(*contradiction) : kAllDone;
} catch (const EventError& error) {
  throw SettingsError(error.what());
}

void add_import(const Command& detector) {
  const Command command =
      detector.subcommand("import", "Write a detector file with modules, from ACTS's, TrackML's or detray's geometry",
                          "sagitta detector import detectors.csv events --field 2 --out mine.toml");
  const auto options = std::make_shared<ImportOptions>();
  command.option("GEOMETRY", "FILE", options->geometry, "detectors.csv, a surfaces JSON or detray's geometry JSON")
      .required();
  command.option("EVENTS", "PATH", options->inputs,
                 "files of hits, measurements or cells, or folders of them, to measure from");
  command.option("--digitization", "JSON", options->digitization, "ACTS's smearing, or its grids of channels");
  command
      .option("--field", "TESLA|FILE", options->field,
              "the field at the centre, whose fall-off is measured, or its map")
      .required();
  command.option("--out", "FILE", options->out, "the detector file").required();
  command.flag("--force", options->force, "overwrite it");
  command.on_run([=] { return import_geometry(*options); });
}

}  // namespace

void add_detector(const Command& program) {
  const Command command = program.subcommand("detector", "List, show, import or infer detectors",
                                             "sagitta detector show trackml > mine.toml");
  command.subcommand("list", "List the built-in detectors", "sagitta detector list").on_run([] {
    for (const DetectorText& file : built_in_detectors())
      fmt::print("{:<14}{}\n", file.name, parse_detector(file).description);
    return kAllDone;
  });

  const Command show =
      command.subcommand("show", "Check a detector and print its file", "sagitta detector show trackml > mine.toml");
  const auto name = std::make_shared<std::string>();
  show.option("DETECTOR", "NAME|FILE", *name, "a built-in detector or a detector file").required();
  show.on_run([=] {
    const std::string text = load_detector_text(*name);
    const tracking::Plan checked(parse_detector({*name, text}), {});
    fmt::print("{}", text);
    return kAllDone;
  });

  add_import(command);

  const Command guess = command.subcommand("infer", "Print a detector file made from hits alone",
                                           "sagitta detector infer events --field 2 > mine.toml");
  const auto options = std::make_shared<InferOptions>();
  guess.option("HITS", "PATH", options->inputs, "hits files, or folders of them").required();
  guess.option("--field", "TESLA", options->tesla, "the field along z at the centre; its fall-off is measured")
      .required()
      .within(-limits::kTesla, limits::kTesla);
  guess.on_run([=] { return infer(*options); });
}

}  // namespace sagitta::cli
