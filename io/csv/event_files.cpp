#include "io/csv/event_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <set>

#include "common/event/errors.hpp"
#include "io/csv/hits_file.hpp"

namespace sagitta {
namespace {

namespace fs = std::filesystem;

/// In the order of preference. Simulated hits are truth. Cells come last, since TrackML has another kind of that name.
enum class Content : std::uint8_t { kSpacePoints, kMeasurements, kHits, kCells };

constexpr std::array<std::pair<std::string_view, Content>, 5> kTables{{{"-spacepoint", Content::kSpacePoints},
                                                                       {"-spacepoints", Content::kSpacePoints},
                                                                       {"-measurements", Content::kMeasurements},
                                                                       {"-hits", Content::kHits},
                                                                       {"-cells", Content::kCells}}};
constexpr std::array<std::string_view, 3> kEndings{".csv", ".csv.zst", ".csv.gz"};

struct Match {
  std::string name;
  Content content;
};

std::optional<Match> match(const fs::path& path) {
  const std::string file = path.filename().string();
  std::string lower = file;
  std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
  for (const auto& [table, content] : kTables) {
    for (const std::string_view ending : kEndings) {
      const std::string suffix = std::string(table).append(ending);
      if (lower.ends_with(suffix) && !lower.starts_with('.'))
        return Match{file.substr(0, file.size() - suffix.size()), content};
    }
  }
  return std::nullopt;
}

using FilesOfEvent = std::map<Content, std::set<fs::path>>;

EventFile preferred(const std::string& name, const FilesOfEvent& files, WantedColumns wanted) {
  auto best = files.begin();
  // Measurements have their own errors, and space points may leave layers out.
  if (wanted.modules && files.contains(Content::kMeasurements)) best = files.find(Content::kMeasurements);
  const bool replaces_measurements = !wanted.modules && best->first == Content::kMeasurements &&
                                     files.contains(Content::kHits) &&
                                     std::ranges::all_of(best->second, lacks_global_positions);
  if (replaces_measurements) ++best;
  const std::set<fs::path>& paths = best->second;
  if (paths.size() > 1) {
    throw SettingsError(
        fmt::format("{} and {} have one event name and would write the same results; move one away, or "
                    "give the files by name",
                    paths.begin()->string(), paths.rbegin()->string()));
  }
  EventFile event{.name = name, .path = *paths.begin(), .replaces_measurements = replaces_measurements};
  for (const auto& [content, others] : files) {
    if (content != best->first) event.passed_over.push_back(*others.begin());
  }
  return event;
}

void add_folder(const fs::path& folder, WantedColumns wanted, std::vector<EventFile>& events) {
  std::map<std::string, FilesOfEvent> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (const auto found = match(entry.path())) files[found->name][found->content].insert(entry.path());
  }
  if (files.empty()) {
    throw SettingsError(
        fmt::format("{} has no *-hits.csv, *-measurements.csv, *-spacepoint.csv or *-cells.csv, plain, .gz or .zst",
                    folder.string()));
  }
  for (const auto& [name, choices] : files) events.push_back(preferred(name, choices, wanted));
}

std::string name_of(fs::path file) {
  if (const auto found = match(file)) return found->name;
  if (file.extension() == ".gz" || file.extension() == ".zst") file.replace_extension();
  return file.stem().string();
}

}  // namespace

std::vector<EventFile> list_events(std::span<const fs::path> inputs, WantedColumns wanted) {
  std::vector<EventFile> events;
  try {
    for (const fs::path& input : inputs) {
      if (!fs::exists(input)) throw SettingsError(fmt::format("{}: no such file or folder", input.string()));
      fs::is_directory(input) ? add_folder(input, wanted, events) : events.push_back({name_of(input), input});
    }
  } catch (const fs::filesystem_error& error) {
    throw SettingsError(fmt::format("{}: {}", error.path1().string(), error.code().message()));
  }
  std::map<std::string_view, const fs::path*> owners;
  for (const EventFile& event : events) {
    if (const auto [other, is_new] = owners.try_emplace(event.name, &event.path); !is_new) {
      throw SettingsError(fmt::format(
          "{} and {} have one event name and would write the same results; give them separate --out folders",
          other->second->string(), event.path.string()));
    }
  }
  return events;
}

std::optional<std::string> remark_on_unsmeared(std::span<const EventFile> events) {
  const auto count = std::ranges::count_if(events, &EventFile::replaces_measurements);
  if (count == 0) return std::nullopt;
  return fmt::format("the unsmeared simulated hits are taken for {} of {} events, so results are too good: {}", count,
                     events.size(), kNoGlobalPositions);
}

std::optional<fs::path> find_table(const fs::path& folder, std::string_view name, std::string_view table) {
  for (const std::string_view ending : kEndings) {
    fs::path path = folder / fmt::format("{}-{}{}", name, table, ending);
    if (std::error_code ignored; fs::exists(path, ignored)) return path;
  }
  return std::nullopt;
}

bool is_measurements(const fs::path& file) {
  const auto found = match(file);
  return found && found->content == Content::kMeasurements;
}

std::uint64_t event_number(std::string_view name) {
  constexpr std::string_view kNumerals = "0123456789";
  name = name.substr(0, name.find_last_of(kNumerals) + 1);
  name.remove_prefix(name.find_last_not_of(kNumerals) + 1);
  std::uint64_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number;
}

}  // namespace sagitta
