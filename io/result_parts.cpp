#include "io/result_parts.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "common/event/errors.hpp"
#include "io/event_record.hpp"

namespace sagitta {

std::filesystem::path keep_part(std::string_view part, const std::filesystem::path& results,
                                std::vector<EventFile>& files) {
  const auto number_in = [](std::string_view text) {
    std::size_t number = 0;
    return std::from_chars(text.begin(), text.end(), number).ptr == text.end() ? number : 0;
  };
  const std::size_t slash = part.find('/');
  const std::size_t own = number_in(part.substr(0, slash));
  const std::size_t parts = slash == std::string_view::npos ? 0 : number_in(part.substr(slash + 1));
  if (own < 1 || own > parts)
    throw SettingsError(fmt::format("--part is '{}'; write it as 3/8 for the third of eight", part));
  for (const auto& other : part_folders(results)) {
    if (!other.native().ends_with(fmt::format("-of-{}", parts)))
      throw SettingsError(
          fmt::format("{} is not one of {} parts; keep their number, or give another --out", other.string(), parts));
  }
  std::filesystem::path folder = results / fmt::format("part-{}-of-{}", own, parts);
  const FolderRecords records = read_records(folder);
  std::vector<EventFile> kept;
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (index % parts == own - 1) {
      kept.push_back(std::move(files[index]));
    } else if (records.events.contains(files[index].name)) {
      throw SettingsError(
          fmt::format("{} has {}, which now falls to another part; give the same files as before, or another --out",
                      folder.string(), files[index].name));
    }
  }
  files = std::move(kept);
  return folder;
}

std::vector<std::filesystem::path> part_folders(const std::filesystem::path& results) {
  std::vector<std::filesystem::path> folders;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(results, ignored)) {
    if (fnmatch("part-[1-9]*-of-*[0-9]", entry.path().filename().c_str(), 0) == 0) folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  return folders;
}

}  // namespace sagitta
