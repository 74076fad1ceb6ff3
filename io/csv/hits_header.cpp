#include "io/csv/hits_header.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/event/errors.hpp"
#include "common/system/printable.hpp"

namespace sagitta {

HitPlaces hit_places(std::span<const std::string> header, WantedColumns wanted) {
  const auto place_of = [&](std::string_view name) -> std::optional<int> {
    const auto place = std::ranges::find(header, name);
    if (place == header.end()) return std::nullopt;
    if (std::ranges::count(header, name) > 1) throw EventError(fmt::format("two columns are named {}", name));
    return static_cast<int>(place - header.begin());
  };
  HitPlaces places{.optional = {place_of, wanted}};
  if (places.optional.are_cells) return places;
  for (const std::string_view name : {"hit_id", "measurement_id", "measurement_id_1"}) {
    if (!places.id) places.id = place_of(name);
  }
  if (places.optional.give_positions()) return places;
  // Simulated positions are truth, and come last.
  for (const std::string prefix : {"", "global_", "t"}) {
    places.x = place_of(prefix + 'x');
    places.y = place_of(prefix + 'y');
    if (!places.x || !places.y) continue;
    places.z = place_of(prefix + 'z');
    places.are_measurements = prefix == "global_" && place_of("local0");
    places.may_share_ids = prefix != "global_" && !place_of("hit_id");
    return places;
  }
  if (place_of("local0") && wanted.modules) throw EventError("local positions need the column geometry_id");
  if (place_of("local0")) throw EventError(std::string(kNoGlobalPositions));
  if (place_of("channel0")) {
    throw EventError(
        wanted.modules
            ? "cells need the columns geometry_id, channel0 and channel1"
            : "these are cells, which need a detector whose modules have ids; make one with 'sagitta detector import'");
  }
  constexpr std::size_t kLongestList = 300;
  throw EventError(fmt::format("the hits need the columns x and y, global_x and global_y, or tx and ty, and have: {}",
                               printable(fmt::to_string(fmt::join(header, ", ")), kLongestList)));
}

}  // namespace sagitta
