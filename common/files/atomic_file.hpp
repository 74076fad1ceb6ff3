#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace sagitta {

struct FileText {
  std::filesystem::path path;
  std::string text;
};

/// Writes all the files under hidden names and only then gives them their own, in order. So no file is ever seen
/// half-written, and a full disk leaves none of them. Throws EventError.
void write_files(std::span<const FileText> files);
inline void write_file(const FileText& file) { write_files({&file, 1}); }

/// Removes the hidden files that a killed process has left.
void remove_orphaned_drafts(const std::filesystem::path& folder);

}  // namespace sagitta
