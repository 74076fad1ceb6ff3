// Which hits are on which tracks, by their ids: all that the score needs of a result.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "common/event/event.hpp"

namespace sagitta::validation {

struct Assignment {
  std::int64_t hit_id;
  std::int64_t track_id;
};

std::vector<Assignment> assignments_of(const Hits& hits, const Reconstruction& found);
/// From a folder of results. Throws EventError.
std::vector<Assignment> read_assignments(const std::filesystem::path& folder, std::string_view event);
/// With each hit on one track only, as in the submission file.
std::vector<Assignment> without_sharing(const std::vector<Assignment>& found);

}  // namespace sagitta::validation
