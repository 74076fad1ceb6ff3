#include "io/event_record.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>
#include <vector>

#include "io/files/atomic_file.hpp"

namespace sagitta {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(EventCounts, hits, hits_outside, hits_repeated, hits_noisy, tracks,
                                                fired)

EventCounts counts_of(HitIds ids, const ResultColumns& found) {
  return {.hits = found.hit_count(ids),
          .hits_outside = static_cast<std::uint64_t>(found.hits_outside),
          .hits_repeated = static_cast<std::uint64_t>(found.hits_repeated),
          .hits_noisy = static_cast<std::uint64_t>(found.hits_noisy),
          .tracks = found.track_count,
          .fired = found.fired};
}

namespace {

using Json = nlohmann::json;

constexpr int kRecordFormat = 1;

std::string line_of(const Json& fields) { return fields.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'; }

Json fields_of(const RunIdentity& run) {
  Json fields;
  fields["settings"] = run.settings;
  fields["program"] = run.program;
  return fields;
}

RunIdentity run_in(const Json& fields) { return {fields.at("settings"), fields.at("program")}; }

/// JSON's text must be Unicode and a file's name need not, so a name beyond ASCII is a list of its bytes.
Json name_of(std::string_view event) {
  const std::vector<unsigned char> bytes(event.begin(), event.end());
  return std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; }) ? Json(event) : Json(bytes);
}

std::string event_in(const Json& name) {
  if (name.is_string()) return name;
  const std::vector<unsigned char> bytes = name;
  return {bytes.begin(), bytes.end()};
}

ResultRecord result_in(const Json& fields) {
  ResultRecord result{fields.at("input"), run_in(fields), fields.at("status") == "saturated", fields.at("counts")};
  const Json& files = fields.at("files");
  for (const ResultTable table : kResultTables) {
    const auto file = files.find(kResultTableNames[table]);
    if (file == files.end()) continue;
    result.tables.set(table);
    result.files[table] = {file->at(0), file->at(1)};
  }
  return result;
}

void take_line(const std::string& line, FolderRecords& records) try {
  const Json fields = Json::parse(line);
  if (fields.contains("format")) {
    records.latest_run = run_in(fields);
    records.latest_run_has_submission = fields.value("submission", false);
  } else if (fields.at("status") == "failed") {
    FailureRecord failure{std::nullopt, run_in(fields), fields.at("error")};
    if (fields.contains("input")) failure.input = fields.at("input").get<Digest>();
    records.events[event_in(fields.at("event"))].failure = std::move(failure);
  } else {
    records.events[event_in(fields.at("event"))] = {result_in(fields)};
  }
} catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): its event is then not whole, and is done again
}

}  // namespace

FolderRecords read_records(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / kRecordFileName;
  FolderRecords records;
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return records;
  std::ifstream file(path, std::ios::binary);
  for (std::string line; std::getline(file, line);) take_line(line, records);
  if (!file.eof())
    throw SettingsError(fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  return records;
}

std::string record_line(const RunIdentity& run, bool with_submission) {
  Json fields = fields_of(run);
  fields["format"] = kRecordFormat;
  fields["submission"] = with_submission;
  return line_of(fields);
}

std::string record_line(std::string_view event, const ResultRecord& result) {
  Json fields = fields_of(result.run);
  fields["event"] = name_of(event);
  fields["input"] = result.input;
  fields["status"] = result.saturated ? "saturated" : "done";
  fields["counts"] = result.counts;
  Json& files = fields["files"];
  for (const ResultTable table : kResultTables) {
    if (result.tables[table])
      files[kResultTableNames[table]] = std::array{result.files[table].bytes, result.files[table].digest};
  }
  return line_of(fields);
}

std::string record_line(std::string_view event, const FailureRecord& failure) {
  Json fields = fields_of(failure.run);
  fields["event"] = name_of(event);
  if (failure.input) fields["input"] = *failure.input;
  fields["status"] = "failed";
  fields["error"] = failure.error;
  return line_of(fields);
}

RecordFile::RecordFile(const std::filesystem::path& folder, std::string lines) : path_(folder / kRecordFileName) {
  write_file({path_, std::move(lines)});
  descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor_ < 0) fail();
}

RecordFile::~RecordFile() { close(descriptor_); }

void RecordFile::append(std::string line) {
  const std::scoped_lock lock(mutex_);
  if (ends_in_cut_line_) line.insert(0, 1, '\n');
  ends_in_cut_line_ = true;
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    if (written < 0) fail();
    rest.remove_prefix(written);
  }
  ends_in_cut_line_ = false;
}

void RecordFile::fail() const {
  throw EventError(fmt::format("cannot write {}: {}", path_.string(), std::generic_category().message(errno)));
}

}  // namespace sagitta
