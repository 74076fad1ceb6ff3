#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "io/csv/event_files.hpp"
#include "io/event_record.hpp"

namespace sagitta::validation {

/// Tells whether the results in a folder, or in its parts, may stand for some events.
class ResultCheck {
 public:
  using Remark = std::function<void(const std::string&)>;

  /// `remark` is told once of each doubt that is no reason to refuse a result. Throws SettingsError.
  ResultCheck(std::filesystem::path folder, std::span<const EventFile> events, Remark remark);

  [[nodiscard]] const std::filesystem::path& folder_of(const std::string& event) const;
  /// Of the event's kinds of hits, the one that its result was made from; the preferred one if that is not known.
  [[nodiscard]] EventFile input_of(const EventFile& event) const;

  /// Throws EventError if the event has failed, or if its result is not whole, is of other hits or has other settings
  /// than those of the other events. For a result of cells it returns the file of clusters.
  std::optional<std::filesystem::path> require_valid(const EventFile& event);

 private:
  void check_recorded(const std::string& event, const ResultRecord& result);
  void check_unrecorded(const std::string& event, const Hits& hits);
  void remark_once(const std::string& message);
  [[noreturn]] void refuse(const std::string& event, const std::string& cause) const;

  std::filesystem::path folder_;
  FolderRecords records_;
  std::map<std::string, std::filesystem::path> parts_;  ///< of the events that are in one
  std::optional<RunIdentity> run_;                      ///< that the events must be of: the latest, if any of them is
  Remark remark_;
  std::set<std::string> remarked_;
};

}  // namespace sagitta::validation
