// What each result of a folder was made from, and how its event ended.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "io/csv/result_files.hpp"
#include "io/files/digest.hpp"

namespace sagitta {

/// All but the hits that decides a result.
struct RunIdentity {
  Digest settings = 0;  ///< with the detector's text, the field map and the menu
  Digest program = 0;   ///< of the sources that reconstruct

  bool operator==(const RunIdentity&) const = default;
};

/// What a run wants to know of an event without reading its files. A new number goes here, in `counts_of` and in the
/// list of names beside that.
struct EventCounts {
  std::uint64_t hits = 0;
  std::uint64_t hits_outside = 0;
  std::uint64_t hits_repeated = 0;
  std::uint64_t hits_noisy = 0;
  std::uint64_t tracks = 0;
  FiredLines fired = 0;
};

EventCounts counts_of(HitIds ids, const ResultColumns& found);

struct ResultRecord {
  struct File {
    std::uint64_t bytes = 0;
    Digest digest = 0;
  };

  Digest input = 0;
  RunIdentity run;
  bool saturated = false;
  EventCounts counts;
  TableSet tables;
  std::array<File, kResultTables.size()> files{};  ///< of those tables
};

struct FailureRecord {
  std::optional<Digest> input;  ///< none if it could not be read
  RunIdentity run;
  std::string error;
};

/// With both, the failure is the later.
struct EventRecord {
  std::optional<ResultRecord> result;
  std::optional<FailureRecord> failure;
};

inline constexpr std::string_view kRecordFileName = ".sagitta-records";

struct FolderRecords {
  std::optional<RunIdentity> latest_run;
  bool latest_run_has_submission = false;
  std::map<std::string, EventRecord, std::less<>> events;
};

/// Empty if the folder has none. A line that is cut or garbled counts as not written. Throws SettingsError.
FolderRecords read_records(const std::filesystem::path& folder);

/// The lines of the record file, which are JSON. An event's later line overrides its earlier ones.
std::string record_line(const RunIdentity& run, bool with_submission);
std::string record_line(std::string_view event, const ResultRecord& result);
std::string record_line(std::string_view event, const FailureRecord& failure);

/// A folder's record file, open for more lines. Any thread may append.
class RecordFile {
 public:
  /// Replaces the file with these lines. Throws EventError.
  RecordFile(const std::filesystem::path& folder, std::string lines);
  RecordFile(const RecordFile&) = delete;
  RecordFile& operator=(const RecordFile&) = delete;
  RecordFile(RecordFile&&) = delete;
  RecordFile& operator=(RecordFile&&) = delete;
  ~RecordFile();

  /// Throws EventError.
  void append(std::string line);

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  int descriptor_ = -1;
  std::mutex mutex_;
  bool ends_in_cut_line_ = false;
};

}  // namespace sagitta
