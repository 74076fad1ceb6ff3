#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "common/files/atomic_file.hpp"
#include "common/model/event.hpp"

namespace sagitta {

/// The version of the result files; summary.json holds it.
inline constexpr int kResultFormat = 1;

/// The folder that a run writes to.
class ResultFolder {
 public:
  ResultFolder(std::filesystem::path folder, Menu menu, bool with_submission)
      : folder_(std::move(folder)), menu_(std::move(menu)), with_submission_(with_submission) {}

  [[nodiscard]] const std::filesystem::path& path() const { return folder_; }
  [[nodiscard]] std::filesystem::path summary_path() const { return folder_ / "summary.json"; }
  [[nodiscard]] bool holds_results() const;
  [[nodiscard]] bool has_all(std::string_view event) const;

  /// Throws EventError.
  void write(std::string_view event, const Hits& hits, const Reconstruction& found) const;
  void remove(std::string_view event) const;
  void remove_drafts() const;

 private:
  [[nodiscard]] std::filesystem::path path_of(std::string_view event, std::string_view table) const;

  std::filesystem::path folder_;
  Menu menu_;
  bool with_submission_;
};

}  // namespace sagitta
