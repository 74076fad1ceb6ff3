#include "common/files/atomic_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "common/model/errors.hpp"

namespace sagitta {
namespace {

constexpr std::string_view kDraftEnding = ".sagitta-draft";

std::filesystem::path draft_of(const std::filesystem::path& path) {
  return path.parent_path() / fmt::format(".{}.{}{}", path.filename().string(), getpid(), kDraftEnding);
}

bool write_draft(const FileText& file) {
  std::FILE* stream = std::fopen(draft_of(file.path).c_str(), "wbe");
  if (stream == nullptr) return false;
  const bool written = std::fwrite(file.text.data(), 1, file.text.size(), stream) == file.text.size();
  return std::fclose(stream) == 0 && written;
}

}  // namespace

void write_files(std::span<const FileText> files) {
  const auto fail = [&](const FileText& failed) {
    const std::string cause = std::generic_category().message(errno);
    for (const FileText& file : files) unlink(draft_of(file.path).c_str());
    throw EventError(fmt::format("cannot write {}: {}", failed.path.string(), cause));
  };
  for (const FileText& file : files) {
    if (!write_draft(file)) fail(file);
  }
  // The last file vouches for the others, so an old one must not outlast their replacement.
  if (files.size() > 1) unlink(files.back().path.c_str());
  for (const FileText& file : files) {
    if (std::rename(draft_of(file.path).c_str(), file.path.c_str()) != 0) fail(file);
  }
}

void remove_orphaned_drafts(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().extension() != kDraftEnding) continue;
    const auto writer = "/proc/" + entry.path().stem().extension().string().erase(0, 1);
    if (!std::filesystem::exists(writer, ignored)) std::filesystem::remove(entry.path(), ignored);
  }
}

}  // namespace sagitta
