#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/picture_options.hpp"
#include "common/detector/hit_binder.hpp"
#include "display/page.hpp"
#include "display/scene.hpp"
#include "io/csv/hits_file.hpp"
#include "io/toml/detector_file.hpp"
#include "validation/result_check.hpp"
#include "validation/truth_files.hpp"

namespace sagitta::cli {
namespace {

struct DisplayOptions {
  std::string events;
  std::string results;
  std::string event;
  std::string detector;
  PageFile page{"event.html"};
  validation::ScoreCuts cuts;
};

EventFile choose_event(const DisplayOptions& options, WantedColumns wanted) {
  const std::filesystem::path input = options.events;
  const std::vector<EventFile> events = list_events({&input, 1}, wanted);
  const auto chosen = std::ranges::find_if(events, [&](const EventFile& event) {
    return options.event.empty() || options.event == event.name ||
           options.event == std::to_string(event_number(event.name));
  });
  if (chosen == events.end()) {
    throw SettingsError(fmt::format("{} has no event '{}'; its events go from {} to {}", options.events, options.event,
                                    events.front().name, events.back().name));
  }
  return *chosen;
}

std::optional<Truth> truth_if_any(const EventFile& event, const std::optional<std::filesystem::path>& clusters) {
  try {
    return clusters ? validation::read_cluster_truth(event, *clusters) : validation::read_truth(event);
  } catch (const EventError& error) {
    fmt::print(stderr, "sagitta: drawing without truth: {}\n", error.what());
    return std::nullopt;
  }
}

/// With global positions.
Hits read_placed_hits(const std::filesystem::path& path, const HitBinder& binder) {
  const auto hits = std::make_shared<Hits>(read_hits(path, {.modules = binder.wanted().modules}));
  if (hits->are_cells)
    throw SettingsError(path.string() + " holds cells; give the results too, whose clusters are then drawn");
  return binder.placed(hits);
}

int display(const DisplayOptions& options) {
  options.page.check();
  const Detector detector =
      options.detector.empty() ? Detector{} : parse_detector({options.detector, load_detector_text(options.detector)});
  const HitBinder binder(detector);
  EventFile event = choose_event(options, binder.wanted());
  const bool has_results = !options.results.empty();
  std::optional<validation::ResultCheck> check;
  if (has_results) event = check.emplace(options.results, std::span(&event, 1), remark).input_of(event);
  const auto clusters = check ? check->require_valid(event) : std::nullopt;
  const Hits hits = read_placed_hits(clusters.value_or(event.path), binder);
  const auto result = check ? display::read_result(check->folder_of(event.name), event.name) : display::Result{};
  const auto truth = has_results ? truth_if_any(event, clusters) : std::nullopt;
  options.page.write(display::display_page(
      display::scene_json(event.name, hits, result, truth ? &*truth : nullptr, options.cuts, detector.modules.get())));
  fmt::print("{} is drawn in {}\n", event.name, options.page.path);
  return kAllDone;
}

}  // namespace

void add_display(const Command& program) {
  const Command command = program.subcommand("display", "Draw an event as an HTML page",
                                             "sagitta display events results --event 3 --out event.html");
  const auto options = std::make_shared<DisplayOptions>();
  command.option("EVENTS", "PATH", options->events, "a hits file or a folder; truth beside it colours the tracks")
      .required();
  command.option("RESULTS", "DIR", options->results, "what find or feed wrote; without it only hits are drawn");
  command.option("--event", "NAME|NUMBER", options->event, "which of a folder's events (default: the first)");
  command.option("--detector", "NAME|FILE", options->detector, "draw its modules, and place measurements on them");
  command.option("--out", "FILE", options->page.path, "the page");
  command.flag("--force", options->page.force, "overwrite it");
  add_cuts(command, options->cuts);
  command.on_run([=] { return display(*options); });
}

}  // namespace sagitta::cli
