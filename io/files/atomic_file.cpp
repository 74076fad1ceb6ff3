#include "io/files/atomic_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <vector>

#include "common/event/errors.hpp"

namespace sagitta {
namespace {

constexpr std::string_view kDraftEnding = ".sagitta-draft";

std::string draft_of(std::string_view path) {
  const std::size_t name = path.rfind('/') + 1;
  return fmt::format("{}.{}.{}{}", path.substr(0, name), path.substr(name), getpid(), kDraftEnding);
}

/// The draft is always a new file, so that nothing is written through a link that has its name.
bool write_draft(const std::string& draft, std::string_view text) {
  std::FILE* stream = std::fopen(draft.c_str(), "wbxe");
  if (stream == nullptr && errno == EEXIST && unlink(draft.c_str()) == 0) stream = std::fopen(draft.c_str(), "wbxe");
  if (stream == nullptr) return false;
  const bool written = std::fwrite(text.data(), 1, text.size(), stream) == text.size();
  return std::fclose(stream) == 0 && written;
}

[[noreturn]] void fail(const FileText& file) {
  throw EventError(fmt::format("cannot write {}: {}", file.path.string(), std::generic_category().message(errno)));
}

}  // namespace

void write_files(std::span<const FileText> files, const std::function<void()>& when_ready) {
  std::vector<std::string> drafts;
  try {
    for (const FileText& file : files) {
      if (!write_draft(drafts.emplace_back(draft_of(file.path.native())), file.text)) fail(file);
    }
    when_ready();
    // The last file vouches for the others, so an old one must not outlast their replacement.
    if (files.size() > 1) unlink(files.back().path.c_str());
    for (std::size_t file = 0; file < files.size(); ++file) {
      if (std::rename(drafts[file].c_str(), files[file].path.c_str()) != 0) fail(files[file]);
    }
  } catch (const EventError&) {
    for (const std::string& draft : drafts) unlink(draft.c_str());
    throw;
  }
}

std::optional<std::string_view> name_of_draft(std::string_view file_name) {
  if (!file_name.starts_with('.') || !file_name.ends_with(kDraftEnding)) return std::nullopt;
  file_name.remove_suffix(kDraftEnding.size());
  const std::size_t dot = file_name.find_last_not_of("0123456789");  // before the id of the process
  if (dot == 0 || dot == std::string_view::npos || dot + 1 == file_name.size() || file_name[dot] != '.')
    return std::nullopt;
  return file_name.substr(1, dot - 1);
}

}  // namespace sagitta
