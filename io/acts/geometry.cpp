#include "io/acts/geometry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/event/errors.hpp"
#include "common/event/limits.hpp"
#include "common/system/printable.hpp"

namespace sagitta::acts {
namespace {

std::vector<LocalPoint> turned(std::vector<LocalPoint> corners, float angle) {
  for (auto& [u, v] : corners)
    std::tie(u, v) = std::pair(u * std::cos(angle) + v * std::sin(angle), v * std::cos(angle) - u * std::sin(angle));
  return corners;
}

std::vector<LocalPoint> corners_of(Bounds bounds, std::span<const float> values) {
  const auto has_lengths = [&](std::size_t count) {
    return values.size() >= count && std::ranges::all_of(values.first(count), [](float length) { return length > 0; });
  };
  if (bounds == Bounds::kRectangle && values.size() >= 4 && values[0] < values[2] && values[1] < values[3])
    return {{values[0], values[1]}, {values[2], values[1]}, {values[2], values[3]}, {values[0], values[3]}};
  if (bounds == Bounds::kTrapezoid && has_lengths(3))
    return turned(trapezoid(values[0], values[1], values[2]), values.size() > 3 ? values[3] : 0);
  if (bounds == Bounds::kDiamond && has_lengths(5)) {
    return {{-values[0], -values[3]}, {values[0], -values[3]}, {values[1], 0},
            {values[2], values[4]},   {-values[2], values[4]}, {-values[1], 0}};
  }
  std::vector<LocalPoint> corners;
  for (std::size_t first = 0; bounds == Bounds::kPolygon && first + 1 < values.size(); first += 2)
    corners.push_back({values[first], values[first + 1]});
  return corners;
}

}  // namespace

ImportedModule& add_module(Geometry& geometry, std::uint64_t id, const Placement& placement, const Triple& w) {
  if (geometry.modules.size() == limits::kModules)
    throw SettingsError(fmt::format("there are more than the limit of {} modules", limits::kModules));
  ImportedModule& added = geometry.modules.emplace_back(ImportedModule{{placement, id}});
  constexpr float kRounding = 1e-4F;
  if (const Triple miss = minus(added.module.normal(), w); !(dot(miss, miss) < kRounding))
    throw SettingsError(fmt::format("{} has axes that are not a rotation: w is not u x v", module_name(id)));
  return added;
}

std::vector<LocalPoint> outline_of(std::uint64_t id, Bounds bounds, std::string_view written,
                                   std::span<const float> values) {
  if (bounds == Bounds::kOther) {
    throw SettingsError(
        fmt::format("{} has the bounds {}; flat rectangles, trapezoids, diamonds and polygons can be imported",
                    module_name(id), printable(written)));
  }
  std::vector<LocalPoint> corners = corners_of(bounds, values);
  if (corners.size() < 3 || corners.size() > limits::kCorners)
    throw SettingsError(fmt::format("{} has bounds whose values make no outline", module_name(id)));
  return corners;
}

}  // namespace sagitta::acts
