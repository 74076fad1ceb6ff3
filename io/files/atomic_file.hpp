#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace sagitta {

struct FileText {
  std::filesystem::path path;
  std::string text;
};

/// Writes all the files as drafts under hidden names, calls `when_ready`, and only then gives them their own names, in
/// order. So no file is ever seen half-written, and a full disk leaves none of them. Throws EventError, as `when_ready`
/// may.
void write_files(std::span<const FileText> files, const std::function<void()>& when_ready = [] {});
inline void write_file(const FileText& file) { write_files({&file, 1}); }

/// If this is the name of a draft, which a killed process may have left, the name that it was to get.
std::optional<std::string_view> name_of_draft(std::string_view file_name);

}  // namespace sagitta
