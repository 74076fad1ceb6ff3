#include "validation/result_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "io/csv/hits_file.hpp"
#include "io/result_parts.hpp"
#include "validation/assignments.hpp"

namespace sagitta::validation {
namespace {

std::size_t hits_on_tracks(const std::filesystem::path& tracks) {
  TableReader table(tracks, {{"track_id", "hits"}});
  const int column = table.column("hits");
  std::size_t hits = 0;
  while (table.next_row()) hits += table.integer(column);
  return hits;
}

/// What a run reads of a file goes by what its detector has a use for, so each choice is tried.
bool has_hits(const std::filesystem::path& file, Digest digest) {
  for (const WantedColumns wanted : {WantedColumns{}, {.modules = true}, {true, true}, {.times = true}}) {
    try {
      if (digest_of(read_hits(file, wanted)) == digest) return true;
    } catch (const EventError&) {  // NOLINT(bugprone-empty-catch): then the run has not read it so
    }
  }
  return false;
}

/// Whether results without a record are those of version 0.1, which read no measurements.
bool has_results_of_first_release(const std::filesystem::path& folder) {
  const auto summary = nlohmann::json::parse(std::ifstream(folder / "summary.json"), nullptr, false);
  const auto unrecorded = summary.find("events_without_record");
  return summary.contains("settings_fingerprint") && (unrecorded == summary.end() || *unrecorded != 0);
}

}  // namespace

ResultCheck::ResultCheck(std::filesystem::path folder, std::span<const EventFile> events, Remark remark)
    : folder_(std::move(folder)), records_(read_records(folder_)), remark_(std::move(remark)) {
  for (const std::filesystem::path& part : part_folders(folder_)) {
    FolderRecords records = read_records(part);
    if (!records_.latest_run) records_.latest_run = records.latest_run;
    for (auto& [event, record] : records.events) {
      if (records_.events.emplace(event, std::move(record)).second) parts_[event] = part;
    }
  }
  for (const EventFile& event : events) {
    const auto record = records_.events.find(event.name);
    if (record == records_.events.end() || !record->second.result || record->second.failure) continue;
    if (!run_ || record->second.result->run == records_.latest_run) run_ = record->second.result->run;
  }
}

const std::filesystem::path& ResultCheck::folder_of(const std::string& event) const {
  const auto part = parts_.find(event);
  return part == parts_.end() ? folder_ : part->second;
}

EventFile ResultCheck::input_of(const EventFile& event) const {
  if (event.passed_over.empty()) return event;
  const auto record = records_.events.find(event.name);
  if (record == records_.events.end())
    return is_measurements(event.path) && has_results_of_first_release(folder_)
               ? EventFile{event.name, event.passed_over.front()}
               : event;
  const std::optional<ResultRecord>& result = record->second.result;
  if (!result || has_hits(event.path, result->input)) return event;
  const auto other =
      std::ranges::find_if(event.passed_over, [&](const auto& file) { return has_hits(file, result->input); });
  return other == event.passed_over.end() ? event : EventFile{event.name, *other};
}

std::optional<std::filesystem::path> ResultCheck::require_valid(const EventFile& event) {
  const auto record = records_.events.find(event.name);
  if (record == records_.events.end()) {
    check_unrecorded(event.name, read_hits(event.path));
    return std::nullopt;
  }
  if (const auto& failure = record->second.failure)
    throw EventError(
        fmt::format("{} failed in its latest run into {}: {}", event.name, folder_.string(), failure->error));
  const ResultRecord& result = *record->second.result;
  if (!has_hits(event.path, result.input)) {
    read_hits(event.path, {.modules = true});  // a file that cannot be read tells why
    refuse(event.name, "was made from other hits");
  }
  check_recorded(event.name, result);
  return result.tables[kClustersTable]
             ? find_table(folder_of(event.name), event.name, kResultTableNames[kClustersTable])
             : std::nullopt;
}

void ResultCheck::check_recorded(const std::string& event, const ResultRecord& result) {
  if (result.run != run_) refuse(event, "has other settings than the other results, or is of another version");
  for (const ResultTable table : kResultTables) {
    if (table == kSubmissionTable && !result.tables[table]) continue;  // a user may have made one
    const auto path = find_table(folder_of(event), event, kResultTableNames[table]);
    if (!path && result.tables[table])
      refuse(event, fmt::format("is not whole: {} is missing", result_file_name(event, table)));
    if (!path || (!result.tables[table] && !has_result_header(*path, table))) continue;
    if (!result.tables[table] || digest_of_file(*path) != result.files[table].digest)
      refuse(event, fmt::format("is not whole: {} is not what its run wrote", path->filename().string()));
  }
  if (!result.tables[kAssignmentTable])
    throw EventError(fmt::format("{} has only a trigger decision in {}; see --keep", event, folder_.string()));
  if (result.saturated) remark_(event + " is saturated, so its tracks are not to be trusted");
  if (result.run != records_.latest_run)
    remark_once(
        fmt::format("these results are not from the latest run into {}, whose settings differ", folder_.string()));
}

void ResultCheck::check_unrecorded(const std::string& event, const Hits& hits) {
  const std::vector<Assignment> assignments = read_assignments(folder_, event);
  if (run_) refuse(event, "has no record of its input and settings, unlike the other results");
  const std::unordered_set ids(hits.id.begin(), hits.id.end());
  for (const auto& [hit_id, track_id] : assignments) {
    if (!ids.contains(hit_id)) refuse(event, fmt::format("has hit {}, which the event lacks", hit_id));
  }
  // Another program may write no more than an assignment.
  if (const auto tracks = find_table(folder_, event, "tracks"); tracks && has_result_header(*tracks, kTracksTable)) {
    if (hits_on_tracks(*tracks) != assignments.size()) refuse(event, "is not whole: its tracks and assignment differ");
  }
  remark_once(fmt::format("the results in {} have no record, so it is unknown which hits and settings they are of",
                          folder_.string()));
}

void ResultCheck::remark_once(const std::string& message) {
  if (remarked_.insert(message).second) remark_(message);
}

void ResultCheck::refuse(const std::string& event, const std::string& cause) const {
  throw EventError(fmt::format("the result of {} in {} {}; find or feed with --resume makes it anew", event,
                               folder_.string(), cause));
}

}  // namespace sagitta::validation
