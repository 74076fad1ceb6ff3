#include "validation/score.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/picture_options.hpp"
#include "display/page.hpp"
#include "display/report.hpp"
#include "validation/result_check.hpp"
#include "validation/truth_files.hpp"

namespace sagitta::cli {
namespace {

using validation::Score;
using Json = nlohmann::ordered_json;

struct ScoreOptions {
  std::string events;
  std::string results;
  validation::ScoreCuts cuts;
  PageFile report;
  bool as_json = false;
};

void print_json(const Score& score) {
  Json all{{"events", score.events},
           {"particles", score.efficiency.whole},
           {"efficiency", score.efficiency.value()},
           {"tracks", score.fakes.whole},
           {"unjudged_tracks", score.unjudged},
           {"fake_rate", score.fakes.value()},
           {"duplicate_rate", score.duplicates.value()},
           {"hit_purity", score.hit_purity.value()},
           {"hit_efficiency", score.hit_efficiency.value()}};
  if (const auto official = score.trackml_score()) all["trackml_score"] = *official;
  for (const auto& [key, table] :
       {std::pair("by_pt", &score.by_pt), {"by_eta", &score.by_eta}, {"by_radius", &score.by_radius}}) {
    for (std::size_t bin = 0; bin < table->bins.size(); ++bin) {
      all[key].push_back(
          {{"from", table->edges[bin]}, {"particles", table->bins[bin].whole}, {"found", table->bins[bin].part}});
    }
  }
  fmt::print("{}\n", all.dump(2));
}

void print_text(const Score& score) {
  const auto line = [](const std::string& name, const validation::Ratio& ratio, const char* of) {
    fmt::print("{:<16}{:7.2f}%  {} of {} {}\n", name, 100 * ratio.value(), ratio.part, ratio.whole, of);
  };
  line("efficiency", score.efficiency, "particles");
  line("fakes", score.fakes, "tracks");
  line("duplicates", score.duplicates, "tracks");
  line("hit purity", score.hit_purity, "hits");
  line("hit efficiency", score.hit_efficiency, "hits");
  if (score.unjudged > 0)
    fmt::print("{} tracks have fewer than three hits with truth and are not judged\n", score.unjudged);
  if (const auto official = score.trackml_score()) fmt::print("TrackML score   {:7.4f}\n", *official);
  for (const auto* table : {&score.by_pt, &score.by_eta, &score.by_radius}) {
    fmt::print("\nefficiency against {}\n", table->quantity);
    for (std::size_t bin = 0; bin < table->bins.size(); ++bin) {
      const std::string end = bin + 1 < table->edges.size() ? fmt::format("to {}", table->edges[bin + 1]) : "and up";
      if (table->bins[bin].whole > 0)
        line(fmt::format("  {} {}", table->edges[bin], end), table->bins[bin], "particles");
    }
  }
}

int score(const ScoreOptions& options) {
  const bool has_report = !options.report.path.empty();
  if (has_report) options.report.check();
  Score total(options.cuts);
  display::Report report(total);
  int status = kAllDone;
  const std::filesystem::path input = options.events;
  const std::vector<EventFile> events = list_events({&input, 1});
  validation::ResultCheck check(options.results, events, remark);
  for (const EventFile& listed : events) {
    const EventFile event = check.input_of(listed);
    try {
      const auto clusters = check.require_valid(event);
      const display::Result result =
          has_report ? display::read_result(check.folder_of(event.name), event.name)
                     : display::Result{validation::read_assignments(check.folder_of(event.name), event.name)};
      const Truth truth = clusters ? validation::read_cluster_truth(event, *clusters) : validation::read_truth(event);
      report.add(total.judge(truth, result.assignments), result);
    } catch (const EventError& error) {
      fmt::print(stderr, "sagitta: {}\n", error.what());
      status = kSomeFailed;
    }
  }
  if (total.events == 0) throw SettingsError("no event has both truth and a result");
  if (total.efficiency.whole == 0)
    fmt::print(stderr,
               "sagitta: no particle passes the cuts; see --min-pt, --max-eta, --min-layers and --max-radius\n");
  (options.as_json ? print_json : print_text)(total);
  if (has_report)
    options.report.write(
        display::report_page(report.json(fmt::format("{} against {}", options.results, options.events))));
  return status;
}

}  // namespace

void add_score(const Command& program) {
  const Command command =
      program.subcommand("score", "Compare results with truth", "sagitta score events results --report report.html");
  const auto options = std::make_shared<ScoreOptions>();
  command.option("EVENTS", "PATH", options->events, "the hits, with their truth beside them").required();
  command.option("RESULTS", "DIR", options->results, "what find or feed wrote").required();
  add_cuts(command, options->cuts);
  command.option("--report", "FILE", options->report.path, "also plot efficiency, fakes, resolution and pulls as HTML");
  command.flag("--force", options->report.force, "overwrite the report");
  command.flag("--json", options->as_json, "print JSON");
  command.on_run([=] { return score(*options); });
}

}  // namespace sagitta::cli
