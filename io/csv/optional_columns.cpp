#include "io/csv/optional_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <utility>
#include "common/event/limits.hpp"
#include "common/event/units.hpp"

namespace sagitta {
namespace {

std::vector<std::uint64_t> geometry_ids(const OptionalValues& values) {
  const auto& [ids, volumes, layers, modules, channel0, channel1] = values.whole;
  if (volumes.empty()) return {ids.begin(), ids.end()};
  if (layers.size() != volumes.size() || modules.size() != volumes.size())
    throw EventError("volume_id, layer_id and module_id have different lengths");
  std::vector<std::uint64_t> joined(volumes.size());
  for (std::size_t row = 0; row < joined.size(); ++row)
    joined[row] = checked_geometry_id(volumes[row], layers[row], modules[row]);
  return joined;
}

std::vector<std::int32_t> channel_numbers(const std::vector<std::int64_t>& given) {
  const auto wrong =
      std::ranges::find_if(given, [](std::int64_t channel) { return !std::in_range<std::int32_t>(channel); });
  if (wrong != given.end()) throw EventError(fmt::format("the channel {} is outside any grid", *wrong));
  return {given.begin(), given.end()};
}

/// None if no hit has one.
std::vector<float> times_in_ns(std::vector<float> times, const std::vector<float>& variances, bool are_in_mm) {
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (row < variances.size() && !(variances[row] > 0)) times[row] = NAN;
    if (are_in_mm) times[row] /= kSpeedOfLight;
    if (std::abs(times[row]) > limits::kTime) {
      throw EventError(fmt::format("a time is {} ns, beyond the limit of {}; give times in ns from the event's own",
                                   times[row], limits::kTime));
    }
  }
  if (std::ranges::all_of(times, [](float time) { return std::isnan(time); })) return {};
  return times;
}

}  // namespace

std::uint64_t checked_geometry_id(std::int64_t volume, std::int64_t layer, std::int64_t module) {
  const std::uint64_t id = geometry_id_of(volume, layer, module);
  if (volume_of(id) != volume || layer_of(id) != layer || module < 0 || module >= 1 << 20) {
    throw EventError(fmt::format("there is no module {} in layer {} of volume {}: the limits are 1048575, 4095 and 255",
                                 module, layer, volume));
  }
  return id;
}

OptionalPlaces::OptionalPlaces(const std::function<std::optional<int>(std::string_view)>& place_of,
                               WantedColumns wanted) {
  const auto first_of = [&](std::string_view name, std::string_view other) {
    return place_of(name) ? place_of(name) : place_of(other);
  };
  if (wanted.times) {
    real[kHitTime] = first_of("t", "time");
    has_times_in_mm = !place_of("t") && place_of("var_time") &&
                      (place_of("local0") || place_of("measurement_id") || place_of("global_x"));
    if (has_times_in_mm) real[kVarTime] = place_of("var_time");
  }
  if (!wanted.modules) return;
  real[kVarLocal0] = place_of("var_local0"), real[kVarLocal1] = place_of("var_local1");
  if (real[kVarLocal0].has_value() != real[kVarLocal1].has_value())
    throw EventError("var_local0 and var_local1 go together; give a strip a var_local1 of 0");
  whole[kGeometryId] = first_of("geometry_id", "geometry_id_1");
  if (!whole[kGeometryId]) {
    if (!place_of("volume_id") || !place_of("layer_id") || !place_of("module_id")) return;
    whole = {std::nullopt, place_of("volume_id"), place_of("layer_id"), place_of("module_id")};
  }
  are_cells = place_of("channel0") && place_of("channel1");
  if (are_cells) {
    whole[kChannel0] = place_of("channel0"), whole[kChannel1] = place_of("channel1");
    real[kCellValue] = place_of("value");
    real[kVarLocal0] = real[kVarLocal1] = std::nullopt;
    return;
  }
  real[kLocal0] = place_of("local0"), real[kLocal1] = place_of("local1");
}

void OptionalValues::move_to(Hits& hits, const OptionalPlaces& places) && {
  for (const RealColumn column : {kVarLocal0, kVarLocal1}) {
    const auto wrong =
        std::ranges::find_if(real[column], [](float variance) { return !(variance >= 0 && variance < INFINITY); });
    if (wrong != real[column].end())
      throw EventError(fmt::format("var_local{} is {}, which is no variance", column - kVarLocal0, *wrong));
  }
  hits.are_cells = places.are_cells;
  hits.geometry_id = geometry_ids(*this);
  hits.channel0 = channel_numbers(whole[kChannel0]), hits.channel1 = channel_numbers(whole[kChannel1]);
  hits.local0 = std::move(real[kLocal0]), hits.local1 = std::move(real[kLocal1]);
  hits.var_local0 = std::move(real[kVarLocal0]), hits.var_local1 = std::move(real[kVarLocal1]);
  hits.value = std::move(real[kCellValue]);
  hits.time = times_in_ns(std::move(real[kHitTime]), real[kVarTime], places.has_times_in_mm);
  if (!hits.time.empty()) hits.var_time = std::move(real[kVarTime]);
  for (float& variance : hits.var_time) variance /= kSpeedOfLight * kSpeedOfLight;
}

}  // namespace sagitta
