#include "io/result_folder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ranges>
#include <utility>

#include "io/files/atomic_file.hpp"

namespace sagitta {
namespace {

namespace fs = std::filesystem;

bool is_own_draft(std::string_view file_name) {
  const auto name = name_of_draft(file_name);
  return name && (name == kSummaryFileName || name == kRecordFileName || parse_result_file_name(*name));
}

}  // namespace

ResultFolder::ResultFolder(Config config, std::span<const EventFile> inputs)
    : config_(std::move(config)), lock_(config_.path) {
  FolderRecords records = read_records(config_.path);
  latest_run_ = records.latest_run;
  while (!records.events.empty()) {
    auto record = records.events.extract(records.events.begin());
    entries_.emplace_hint(entries_.end(), std::move(record.key()), Entry{std::move(record.mapped())});
  }
  for (const EventFile& input : inputs) entries_[input.name].is_input = true;
  list_files();
  bool had_submission = records.latest_run_has_submission;
  for (auto& [event, entry] : entries_) {
    find_own_files(event, entry);
    had_submission = had_submission || (!latest_run_ && entry.own[kSubmissionTable]);
  }
  if (config_.resumes && had_submission) config_.with_submission = true;
  for (const auto& [event, entry] : entries_) {
    if (entry.is_input) check_places_are_free(event, entry);
  }
}

void ResultFolder::list_files() try {
  for (const fs::directory_entry& file : fs::directory_iterator(config_.path)) {
    const std::string_view path = file.path().native();
    const std::string_view file_name = path.substr(path.rfind('/') + 1);
    if (const auto name = parse_result_file_name(file_name)) {
      Entry& entry = entries_[std::string(name->event)];
      (!file.is_symlink() && file.is_regular_file() ? entry.regular_files : entry.other_files).set(name->table);
    } else if (is_own_draft(file_name)) {
      drafts_.push_back(file.path());
    }
  }
} catch (const fs::filesystem_error& error) {
  throw SettingsError(fmt::format("{}: {}", config_.path.string(), error.code().message()));
}

void ResultFolder::find_own_files(const std::string& event, Entry& entry) const {
  const TableSet recorded = entry.result ? entry.result->tables & entry.regular_files : TableSet();
  if (recorded.none()) entry.result.reset();
  TableSet headed;
  for (const ResultTable table : kResultTables)
    headed[table] = entry.regular_files[table] && !recorded[table] && has_result_header(path_of(event, table), table);

  // Other programs write submissions and assignments with the same headers.
  if (entry.result) {
    entry.own = recorded | headed.reset(kSubmissionTable);
    // Only the sizes are compared here, since a run on a few events must not read a large folder.
    entry.is_sound =
        entry.own == entry.result->tables && std::ranges::all_of(kResultTables, [&](ResultTable table) {
          std::error_code ignored;
          return !recorded[table] || fs::file_size(path_of(event, table), ignored) == entry.result->files[table].bytes;
        });
  } else if (headed[kTriggerTable] || headed[kTracksTable]) {
    // Version 0.1 kept no records. If it wrote the event's tracks, then a table without its header is a damaged one.
    const bool has_tracks = headed[kTracksTable] || headed[kAssignmentTable];
    entry.own = headed | (tables_of(has_tracks, false, false) & entry.regular_files);
  }
}

void ResultFolder::check_places_are_free(const std::string& event, const Entry& entry) const {
  const TableSet taken = (entry.regular_files | entry.other_files) & ~entry.own &
                         tables_of(!config_.only_decisions, config_.with_submission, false);
  for (const ResultTable table : kResultTables) {
    if (taken[table]) throw SettingsError(in_the_way(event, table));
  }
}

std::string ResultFolder::in_the_way(const std::string& event, ResultTable table) const {
  return fmt::format("{} is {}, and a result would replace it; move it, or give another --out",
                     path_of(event, table).string(),
                     entries_.at(event).other_files[table] ? "not a regular file" : "not a result of Sagitta");
}

bool ResultFolder::holds_results() const {
  return std::ranges::any_of(entries_, [](const auto& item) { return item.second.own.any(); });
}

bool ResultFolder::is_of_other_settings() const {
  if (latest_run_ && latest_run_->settings == config_.run.settings) return false;
  bool has_others = false;
  for (const auto& [event, entry] : entries_) {
    if (!entry.result) continue;
    if (entry.result->run.settings == config_.run.settings) return false;
    has_others = has_others || entry.result->run.program == config_.run.program;
  }
  return has_others;
}

bool ResultFolder::has_these_settings(const ResultRecord& result) const {
  return result.run == config_.run && result.tables == tables_of(result.tables[kTracksTable], config_.with_submission,
                                                                 result.tables[kClustersTable]);
}

FolderContents ResultFolder::contents() const {
  FolderContents contents{.set_aside = set_aside_};
  for (const auto& [event, entry] : entries_) {
    if (entry.result && entry.result->saturated) contents.saturated.push_back(event);
    if (entry.failure) {
      contents.failed.emplace_hint(contents.failed.end(), event, entry.failure->error);
    } else if (entry.is_sound && has_these_settings(*entry.result)) {
      contents.done.push_back(&*entry.result);
    } else if (entry.is_sound) {
      ++contents.other_settings;
    } else if (!entry.result && entry.own.any()) {
      ++contents.unrecorded;
    } else if (entry.result || entry.is_input) {
      ++contents.missing;
    }
  }
  return contents;
}

void ResultFolder::begin_run() {
  for (const fs::path& draft : std::exchange(drafts_, {})) unlink(draft.c_str());
  const bool starts_anew = !config_.resumes && !holds_results();
  std::string lines = record_line(config_.run, config_.with_submission);
  for (auto& [event, entry] : entries_) {
    if (starts_anew) entry.failure.reset();
    if (entry.result) lines += record_line(event, *entry.result);
    if (entry.failure) lines += record_line(event, *entry.failure);
  }
  records_.emplace(config_.path, std::move(lines));
}

fs::path ResultFolder::path_of(std::string_view event, ResultTable table) const {
  return config_.path / result_file_name(event, table);
}

bool ResultFolder::can_keep(const std::string& event, Digest input) const try {
  if (!config_.resumes) return false;
  const Entry& entry = entries_.at(event);
  return entry.is_sound && entry.result->input == input && has_these_settings(*entry.result) &&
         std::ranges::all_of(kResultTables, [&](ResultTable table) {
           return !entry.own[table] || digest_of_file(path_of(event, table)) == entry.result->files[table].digest;
         });
} catch (const EventError&) {
  return false;
}

std::optional<std::string> ResultFolder::failure_to_resume(const std::string& event, Digest input) const {
  const std::optional<FailureRecord>& failure = entries_.at(event).failure;
  if (!config_.resumes || !failure || failure->input != input || failure->run != config_.run) return std::nullopt;
  return failure->error;
}

ResultRecord ResultFolder::write(const std::string& event, Digest input, HitIds ids, const ResultColumns& found) {
  const Entry& entry = entries_.at(event);
  ResultRecord result{input, config_.run, found.saturated, counts_of(ids, found),
                      tables_of(found.is_kept, config_.with_submission, found.has_clusters)};
  // Only now is it known that the event has clusters. Other programs write files of that name too.
  if (found.has_clusters && (entry.regular_files | entry.other_files)[kClustersTable] && !entry.own[kClustersTable])
    throw EventError(in_the_way(event, kClustersTable));
  std::vector<FileText> files;
  for (const ResultTable table : kResultTables) {
    if (!result.tables[table]) continue;
    files.push_back({path_of(event, table), result_text(table, event, ids, found, config_.menu)});
    result.files[table] = {files.back().text.size(), digest_of(files.back().text)};
  }
  // The record comes before the files, so a kill between them leaves a result that differs from its record.
  write_files(files, [&] {
    remove_obsolete(event, entry, result);
    records_->append(record_line(event, result));
  });
  return result;
}

void ResultFolder::remove_obsolete(const std::string& event, const Entry& entry, const ResultRecord& successor) const {
  TableSet obsolete = entry.own & ~successor.tables;
  // A submission without a record may be a user's, so a different one does not overwrite it.
  if (!entry.result && entry.own[kSubmissionTable] &&
      digest_of_file(path_of(event, kSubmissionTable)) != successor.files[kSubmissionTable].digest)
    obsolete.set(kSubmissionTable);
  if (obsolete.none()) return;
  unlink(path_of(event, kTriggerTable).c_str());
  for (const ResultTable table : kResultTables) {
    if (!obsolete[table]) continue;
    const bool is_recorded = entry.result && entry.result->tables[table];
    if (is_recorded || !set_aside(result_file_name(event, table))) unlink(path_of(event, table).c_str());
  }
}

const ResultRecord& ResultFolder::note_kept(const std::string& event) {
  Entry& entry = entries_.at(event);
  if (std::exchange(entry.failure, std::nullopt)) try_to_record(record_line(event, *entry.result));
  note_success();
  return *entry.result;
}

void ResultFolder::note_started(const std::string& event, Digest input) {
  Entry& entry = entries_.at(event);
  if (!entry.is_sound) return;
  // With these settings and hits, only a difference in its files has kept it from being resumed.
  if (entry.result->input != input || (config_.resumes && has_these_settings(*entry.result))) entry.is_sound = false;
}

void ResultFolder::note_written(const std::string& event, const ResultRecord& result) {
  Entry& entry = entries_.at(event);
  entry.result = result;
  entry.failure.reset();
  entry.own = result.tables;
  entry.is_sound = true;
  note_success();
}

void ResultFolder::note_success() {
  has_success_ = true;
  for (const std::string& event : std::exchange(to_set_aside_, {})) set_result_aside(event);
}

void ResultFolder::note_failed(const std::string& event, std::optional<Digest> input, const std::string& error) {
  Entry& entry = entries_.at(event);
  try_to_record(record_line(event, entry.failure.emplace(input, config_.run, error)));
  const bool may_be_of_input = input && (!entry.result || entry.result->input == input);
  if (entry.own.none() || (may_be_of_input && entry.is_sound && has_these_settings(*entry.result))) return;
  if (may_be_of_input && !has_success_) return to_set_aside_.push_back(event);
  set_result_aside(event);
}

void ResultFolder::note_contradicted(const std::string& event, Digest input, const std::string& error,
                                     bool is_written) {
  has_success_ = false;
  note_failed(event, input, error);
  if (is_written) set_result_aside(event);
}

void ResultFolder::try_to_record(std::string line) try {
  records_->append(std::move(line));
} catch (const EventError&) {  // NOLINT(bugprone-empty-catch): on a full disk the run's status must do
}

void ResultFolder::set_result_aside(const std::string& event) {
  Entry& entry = entries_.at(event);
  for (const ResultTable table : std::views::reverse(kResultTables)) {
    if (entry.own[table] && set_aside(result_file_name(event, table))) entry.own.reset(table);
  }
  entry.is_sound = false;
  if (entry.own.any()) return;
  entry.result.reset();
  ++set_aside_;
}

bool ResultFolder::set_aside(const std::string& file_name) const {
  const fs::path folder = config_.path / kSetAsideFolderName;
  std::error_code ignored;
  fs::create_directory(folder, ignored);
  return fs::is_directory(fs::symlink_status(folder, ignored)) &&
         std::rename((config_.path / file_name).c_str(), (folder / file_name).c_str()) == 0;
}

}  // namespace sagitta
