#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/csv/event_files.hpp"
#include "io/event_record.hpp"
#include "io/files/folder_lock.hpp"

namespace sagitta {

inline constexpr std::string_view kSummaryFileName = "summary.json";
/// The folder, within that of the results, for files that must neither pass for results nor be lost.
inline constexpr std::string_view kSetAsideFolderName = ".sagitta-earlier";

/// The state of a whole folder. Each event that it knows or that the run was given is in one of the first five.
struct FolderContents {
  std::vector<const ResultRecord*> done;  ///< whole results with this run's settings
  std::map<std::string, std::string> failed;
  std::size_t other_settings = 0;  ///< or of another version of the program
  std::size_t unrecorded = 0;
  std::size_t missing = 0;  ///< without a result, or with one that is not whole or is of other hits

  std::vector<std::string> saturated;
  std::size_t set_aside = 0;  ///< results, in this run

  [[nodiscard]] std::size_t events() const {
    return done.size() + failed.size() + other_settings + unrecorded + missing;
  }
};

/// The folder that a run writes to, locked. It changes only files that a record names or that have a result's header.
/// `can_keep` and `write` may be called from other threads, while nothing else is called for the same event.
class ResultFolder {
 public:
  struct Config {
    std::filesystem::path path;
    RunIdentity run;
    Menu menu;
    bool only_decisions = false;
    bool with_submission = false;  ///< a run that resumes one with submissions has them too
    bool resumes = false;
  };

  /// Locks the folder and looks at what it holds. Throws SettingsError, also if a user's file is in a result's place.
  ResultFolder(Config config, std::span<const EventFile> inputs);

  [[nodiscard]] std::filesystem::path summary_path() const { return config_.path / kSummaryFileName; }
  [[nodiscard]] bool has_records() const { return latest_run_.has_value(); }
  [[nodiscard]] bool holds_results() const;
  [[nodiscard]] bool has_result(const std::string& event) const { return entries_.at(event).own.any(); }
  /// Whether this program has made results here, and neither any of them nor the latest run had these settings.
  [[nodiscard]] bool is_of_other_settings() const;
  [[nodiscard]] FolderContents contents() const;

  /// Nothing in the folder changes before this. Throws EventError.
  void begin_run();
  void unlock() { lock_.release(); }
  /// Moves a file into the folder kSetAsideFolderName, if it can.
  bool set_aside(const std::string& file_name) const;  // NOLINT(modernize-use-nodiscard)

  /// Whether the run resumes, and the event has a whole result of this input with these settings.
  [[nodiscard]] bool can_keep(const std::string& event, Digest input) const;
  /// If the run resumes, and the event has failed with this input and these settings: its error.
  [[nodiscard]] std::optional<std::string> failure_to_resume(const std::string& event, Digest input) const;
  /// Replaces the event's result once the new one is on the disk. Throws EventError.
  ResultRecord write(const std::string& event, Digest input, HitIds ids, const ResultColumns& found);

  const ResultRecord& note_kept(const std::string& event);
  /// The event is to be done, so the result that it has may be out of date.
  void note_started(const std::string& event, Digest input);
  void note_written(const std::string& event, const ResultRecord& result);
  /// An earlier result of other hits is set aside. So is one of other settings, once the folder has a result of this
  /// run: a run that gives nothing but errors leaves it in place.
  void note_failed(const std::string& event, std::optional<Digest> input, const std::string& error);
  /// The event has failed since the run's settings are wrong. What the run has written for it is set aside, and it
  /// is otherwise treated as in a run that gives nothing but errors.
  void note_contradicted(const std::string& event, Digest input, const std::string& error, bool is_written);

 private:
  struct Entry : EventRecord {
    TableSet regular_files, other_files;  ///< that had the names of its tables when the run began
    TableSet own;                         ///< the files that are its result
    bool is_input = false;
    bool is_sound = false;  ///< whether the result is whole and of its input, as far as is known
  };

  void list_files();
  void find_own_files(const std::string& event, Entry& entry) const;
  void check_places_are_free(const std::string& event, const Entry& entry) const;
  [[nodiscard]] std::string in_the_way(const std::string& event, ResultTable table) const;
  [[nodiscard]] bool has_these_settings(const ResultRecord& result) const;
  [[nodiscard]] std::filesystem::path path_of(std::string_view event, ResultTable table) const;
  void remove_obsolete(const std::string& event, const Entry& entry, const ResultRecord& successor) const;
  void note_success();
  void set_result_aside(const std::string& event);
  void try_to_record(std::string line);

  Config config_;
  FolderLock lock_;
  std::optional<RunIdentity> latest_run_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::vector<std::filesystem::path> drafts_;  ///< of killed runs
  std::optional<RecordFile> records_;
  bool has_success_ = false;
  std::vector<std::string> to_set_aside_;  ///< at the first success
  std::size_t set_aside_ = 0;
};

}  // namespace sagitta
