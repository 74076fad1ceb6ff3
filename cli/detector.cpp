#include <fmt/core.h>

#include "calibration/detector_text.hpp"
#include "calibration/infer.hpp"
#include "cli/commands.hpp"
#include "common/event/limits.hpp"
#include "io/csv/event_files.hpp"
#include "io/csv/hits_file.hpp"
#include "io/toml/detector_file.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::cli {
namespace {

struct InferOptions {
  std::vector<std::string> inputs;
  double tesla = 0;
};

std::vector<Hits> read_sample(const std::vector<std::string>& inputs) {
  constexpr std::size_t kEnoughHits = 400'000;
  std::vector<Hits> events;
  std::size_t hits = 0;
  const std::vector<EventFile> files = list_events(std::vector<std::filesystem::path>(inputs.begin(), inputs.end()));
  if (const auto warning = remark_on_unsmeared(files)) remark(*warning);
  for (const EventFile& file : files) {
    if (hits < kEnoughHits) hits += events.emplace_back(read_hits(file.path)).size();
  }
  return events;
}

/// An event that fails, such as one past a limit, gives no tracks and leaves the others theirs.
calibration::FoundTracks find_tracks(cpu::CpuDevice& device, std::span<const Hits> events, const std::string& text,
                                     float min_pt) {
  std::shared_ptr<const tracking::Plan> plan;
  try {
    plan = std::make_shared<const tracking::Plan>(parse_detector({"the inferred detector", text}), Search{min_pt});
  } catch (const SettingsError& error) {
    throw SettingsError(
        fmt::format("the layers that the hits show make no usable detector ({}). Write its file by hand, "
                    "starting from 'sagitta detector show trackml'",
                    error.what()));
  }
  calibration::FoundTracks found{.softest = 1 / plan->tables().max_q_over_pt};
  for (const Hits& hits : events) {
    const HitColumns columns = hits.columns();
    Outcome outcome = std::move(device.reconstruct(plan, std::span(&columns, 1)).front());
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

int infer(const InferOptions& options) {
  const std::vector<Hits> events = read_sample(options.inputs);
  cpu::CpuDevice device;
  const auto find = [&](const std::string& text, float min_pt) { return find_tracks(device, events, text, min_pt); };
  const auto [detector, coil, tracks, contradiction] =
      calibration::infer_detector(events, static_cast<float>(options.tesla), find);
  const std::string method =
      tracks > 0
          ? fmt::format("Resolutions, material, the field's shape and the beam's position are measured from {} tracks.",
                        tracks)
          : "Too few tracks were found to measure resolutions and material: they are guesses.";
  fmt::print(
      "# Inferred from the hits of {} events; lengths are in mm. Extents reach only as far as hits were seen.\n# "
      "{}\n{}",
      events.size(), method, calibration::detector_text(detector, coil));
  if (!contradiction) {
    if (tracks == 0) fmt::print(stderr, "sagitta: {} Give more events, and check --field\n", method);
    return kAllDone;
  }
  fmt::print(stderr, "sagitta: the events contradict this file: {}. {}\n", contradiction->finding,
             advice_for(contradiction->kind));
  // With the field's map the rest of the file serves as it is.
  return contradiction->kind == checks::Contradiction::Kind::kFieldShape ? kAllDone : kSomeFailed;
}

}  // namespace

void add_detector(const Command& program) {
  const Command command =
      program.subcommand("detector", "List, show or infer detectors", "sagitta detector show trackml > mine.toml");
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
