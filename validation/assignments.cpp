#include "validation/assignments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "common/event/hit_owner.hpp"
#include "io/csv/event_files.hpp"
#include "io/csv/table_reader.hpp"

namespace sagitta::validation {

std::vector<Assignment> assignments_of(const Hits& hits, const Reconstruction& found) {
  std::vector<Assignment> all;
  found.for_each_hit([&](int hit, int track) { all.push_back({hits.id[hit], track + 1}); });
  return all;
}

std::vector<Assignment> read_assignments(const std::filesystem::path& folder, std::string_view event) {
  const auto path = find_table(folder, event, "assignment");
  if (!path) throw EventError(fmt::format("{} has no {}-assignment.csv", folder.string(), event));
  TableReader table(*path, {{"hit_id", "track_id"}});
  const int hit = table.column("hit_id");
  const int track = table.column("track_id");
  std::vector<Assignment> all;
  while (table.next_row()) {
    if (table.integer(track) != 0) all.push_back({table.integer(hit), table.integer(track)});
  }
  return all;
}

std::vector<Assignment> without_sharing(const std::vector<Assignment>& found) {
  std::unordered_map<std::int64_t, int> lengths;
  for (const Assignment& entry : found) ++lengths[entry.track_id];
  std::unordered_map<std::int64_t, std::int64_t> owners;
  for (const auto& [hit_id, track_id] : found)
    claim_hit(owners[hit_id], track_id, [&](std::int64_t track) { return lengths[track]; });
  std::vector<Assignment> kept;
  std::ranges::copy_if(found, std::back_inserter(kept),
                       [&](const Assignment& entry) { return owners[entry.hit_id] == entry.track_id; });
  return kept;
}

}  // namespace sagitta::validation
