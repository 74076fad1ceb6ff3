#include "cli/event_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "cli/folder_sink.hpp"
#include "cli/source_digest.hpp"
#include "common/system/signals.hpp"
#include "common/wire/settings_message.hpp"
#include "io/file_source.hpp"
#include "io/result_parts.hpp"
#include "library/event_loop.hpp"

namespace sagitta::cli {
namespace {

namespace fs = std::filesystem;

/// SIGTERM is answered within a second. This leaves time to write the summary, and some to spare on a busy machine.
constexpr std::chrono::milliseconds kTerminationDeadline{700};

/// Throws SettingsError if the run may not write into the folder.
void check_folder(const RunOptions& options, const ResultFolder& folder, const RunReport& report) {
  const EarlierSummary summary = report.earlier_summary();
  if (summary == EarlierSummary::kForeign) {
    throw SettingsError(
        fmt::format("{} is not a summary of Sagitta, and one would replace it; move it, or give another --out",
                    folder.summary_path().string()));
  }
  if (folder.holds_results() && !options.force) {
    if (!options.resume)
      throw SettingsError(
          fmt::format("{} holds results; --force overwrites them, and --resume does what is missing", options.out));
    if (folder.has_records() ? folder.is_of_other_settings() : summary == EarlierSummary::kOfOtherSettings) {
      throw SettingsError(
          fmt::format("the results in {} were not made with these settings, so --resume cannot go on from them; "
                      "--force replaces them",
                      options.out));
    }
  }
  if (summary == EarlierSummary::kGarbled) folder.set_aside(std::string(kSummaryFileName));
}

}  // namespace

void RunOptions::add_to(const Command& command) {
  command.option("INPUT", "PATH", inputs, "hits files, or folders of them").required();
  command.option("--out", "DIR", out, "the folder for the results").required();
  stream.add_to(command);
  command.option("--part", "K/N", part,
                 "do only every N-th file from the K-th on, with the results in DIR/part-K-of-N");
  command.option("--repeat", "N", repeat, "do each event so many times, for timing").within(1, 1e9);
  command.flag("--force", force, "overwrite results");
  command.flag("--resume", resume, "keep the whole results of these hits and settings, and do the rest");
  command.flag("--no-check", no_check, "do not fail if the events contradict the detector or the field");
  command.flag("--submission", submission, "also write each event in the TrackML submission format");
}

int run_events(RunOptions options, const ReconstructorMaker& make_reconstructor) {
  exit_at_termination();
  if (options.force && options.resume)
    throw SettingsError("--force does every event again and --resume only the missing ones; choose one");
  LoadedSettings settings = options.stream.load();
  const StreamSettings resolved = resolve(settings, options.stream.detector, options.stream.menu);
  auto plan = std::make_shared<const tracking::Plan>(resolved.detector, resolved.search);
  const Hits mask = load_mask(options.stream);
  HitBinder binder(resolved.detector, mask);
  std::vector<EventFile> files =
      list_events(std::vector<fs::path>(options.inputs.begin(), options.inputs.end()), binder.wanted());
  if (!options.part.empty()) options.out = keep_part(options.part, options.out, files);
  const RunIdentity run{.settings = digest_of(serialize_settings(settings)) ^ (mask.are_cells ? digest_of(mask) : 0),
                        .program = source_digest()};
  // Whether a run is checked changes no result, and so is no part of its identity.
  settings.search.sends_samples = !options.no_check;
  ResultReview review(resolved.detector, resolved.search,
                      options.no_check ? ResultReview::Mode::kUnchecked : ResultReview::Mode::kFiles);
  RunReport report(run, resolved, files.size(), options.repeat);
  const auto reconstructor = make_reconstructor(settings, std::move(plan), files, report);
  ResultFolder folder({.path = options.out,
                       .run = run,
                       .menu = resolved.search.menu,
                       .only_decisions = settings.search.keep == Keep::kDecisions,
                       .with_submission = options.submission,
                       .resumes = options.resume},
                      files);
  report.describe(folder);
  check_folder(options, folder, report);
  if (const auto warning = remark_on_unsmeared(files)) report.say(*warning);

  catch_stop_signals(kTerminationDeadline);
  folder.begin_run();
  report.write_summary();
  const auto wake = [&] { reconstructor->wake(); };
  FileSource source(std::move(files), std::move(binder),
                    {.has_result = [&](const InputEvent& event) { return folder.can_keep(event.name, *event.digest); },
                     .on_read = wake});
  FolderSink sink(folder, review, report, wake);
  EventLoop loop(*reconstructor, review, sink,
                 {.repeat = options.repeat, .on_answer = std::bind_front(&RunReport::note_answer, &report)});
  int status = kAllDone;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      report.say(error.what());
      status = std::max<int>(status, dynamic_cast<const SettingsError*>(&error) != nullptr ? kWrongCall : kSomeFailed);
    }
  };
  attempt([&] {
    // After a stop the events under way are finished, but after SIGTERM they are not.
    while (!termination_requested() && !review.contradiction()) {
      const bool has_more = loop.pull(source) && !stop_requested();
      if (!has_more && loop.is_idle()) break;
      loop.collect(std::chrono::milliseconds(100));
      const auto now = Clock::now();
      sink.poll(now);
      report.show_progress(now);
    }
  });
  attempt([&] { sink.finish(); });
  attempt([&] { report.write_summary(); });
  folder.unlock();
  report.print_closing();
  if (status == kAllDone && !report.all_done()) status = kSomeFailed;
  // The destructors would wait for events and reads that nobody wants any more.
  if (termination_requested() || source.is_reading()) std::_Exit(status);
  return status;
}

}  // namespace sagitta::cli
