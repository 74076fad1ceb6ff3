#include "cli/event_run.hpp"

#include <fmt/core.h>

#include "cli/event_loop.hpp"
#include "common/system/signals.hpp"

namespace sagitta::cli {
namespace {

namespace fs = std::filesystem;

/// Leaves in `files` the events that are still to do.
void prepare_folder(const RunOptions& options, const ResultFolder& folder, std::vector<EventFile>& files,
                    RunReport& report) {
  if (options.force && options.resume)
    throw SettingsError("--force does every event again and --resume only the missing ones; choose one");
  if (!options.force && folder.holds_results()) {
    if (!options.resume)
      throw SettingsError(
          fmt::format("{} holds results; --force overwrites them, and --resume does what is missing", options.out));
    if (!report.continues(folder.summary_path())) {
      throw SettingsError(fmt::format(
          "the results in {} were not made with these settings, so --resume cannot go on from them", options.out));
    }
    for (auto skipped = std::erase_if(files, [&](const EventFile& file) { return folder.has_all(file.name); });
         skipped > 0; --skipped)
      report.count_skipped();
  }
  std::error_code error;
  if (fs::create_directories(folder.path(), error); error)
    throw SettingsError(fmt::format("cannot make the folder {}: {}", options.out, error.message()));
  folder.remove_drafts();
  // If this run is cut short, --resume must not take another run's files for its own.
  if (options.force && !report.continues(folder.summary_path())) {
    for (const EventFile& file : files) folder.remove(file.name);
  }
  write_file({folder.summary_path(), report.summary()});
}

}  // namespace

void RunOptions::add_to(const Command& command) {
  command.option("INPUT", "PATH", inputs, "hits files, or folders of them").required();
  command.option("--out", "DIR", out, "the folder for the results").required();
  stream.add_to(command);
  command.option("--repeat", "N", repeat, "do each event so many times, for timing").within(1, 1e9);
  command.flag("--force", force, "overwrite results");
  command.flag("--resume", resume, "do only the events that have no results yet");
  command.flag("--submission", submission, "also write each event in the TrackML submission format");
}

int run_events(const RunOptions& options, const ReconstructorMaker& make_reconstructor) {
  const proto::Settings settings = options.stream.load();
  const StreamSettings resolved = resolve(settings, options.stream.detector, options.stream.menu);
  auto plan = std::make_shared<const tracking::Plan>(resolved.detector, resolved.search);
  std::vector<EventFile> files = list_events(std::vector<fs::path>(options.inputs.begin(), options.inputs.end()));
  RunReport report(settings, resolved, files.size(), options.repeat);
  const auto reconstructor = make_reconstructor(settings, std::move(plan), files, report);
  const ResultFolder folder(options.out, resolved.search.menu, options.submission);
  prepare_folder(options, folder, files, report);

  catch_stop_signals();
  int status = kAllDone;
  try {
    loop_over_events(std::move(files), folder, options.repeat, *reconstructor, report);
  } catch (const std::runtime_error& error) {
    report.say(error.what());
    status = dynamic_cast<const SettingsError*>(&error) != nullptr ? kWrongCall : kSomeFailed;
  }
  report.print_closing();
  write_file({folder.summary_path(), report.summary()});
  return status == kAllDone && !report.all_done() ? kSomeFailed : status;
}

}  // namespace sagitta::cli
