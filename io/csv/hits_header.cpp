#include "io/csv/hits_header.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/event/errors.hpp"
#include "common/system/printable.hpp"

namespace sagitta {

HitPlaces hit_places(std::span<const std::string> header) {
  const auto place_of = [&](std::string_view name) -> std::optional<int> {
    const auto place = std::ranges::find(header, name);
    if (place == header.end()) return std::nullopt;
    if (std::ranges::count(header, name) > 1) throw EventError(fmt::format("two columns are named {}", name));
    return static_cast<int>(place - header.begin());
  };
  // Simulated positions are truth, and come last.
  for (const std::string prefix : {"", "global_", "t"}) {
    const auto x = place_of(prefix + 'x');
    const auto y = place_of(prefix + 'y');
    if (!x || !y) continue;
    HitPlaces places{.x = *x, .y = *y, .z = place_of(prefix + 'z')};
    for (const std::string_view name : {"hit_id", "measurement_id", "measurement_id_1"}) {
      if (!places.id) places.id = place_of(name);
    }
    places.are_measurements = prefix == "global_" && place_of("local0");
    places.may_share_ids = prefix != "global_" && !place_of("hit_id");
    return places;
  }
  if (place_of("local0")) throw EventError(std::string(kNoGlobalPositions));
  constexpr std::size_t kLongestList = 300;
  throw EventError(fmt::format("the hits need the columns x and y, global_x and global_y, or tx and ty, and have: {}",
                               printable(fmt::to_string(fmt::join(header, ", ")), kLongestList)));
}

}  // namespace sagitta
