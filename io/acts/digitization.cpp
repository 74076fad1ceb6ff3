#include "io/acts/digitization.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "common/event/units.hpp"
#include "io/acts/json_file.hpp"

namespace sagitta::acts {
namespace {

constexpr int kTimeIndex = 5;

/// A smearing other than a Gaussian has the bins over which it is flat.
float sigma_of(const Json& smearing) {
  if (smearing.contains("stddev")) return smearing["stddev"];
  const Json& bins = smearing.at("bindata");
  return (bins.at("max").get<float>() - bins.at("min").get<float>()) / bins.at("bins").get<float>() / std::sqrt(12.0F);
}

void set_grid(const Json& geometric, ImportedModule& imported) {
  Sensor& sensor = imported.sensor;
  const std::vector<int> measured = geometric.at("indices");
  const Json& axes = geometric.at("segmentation").at("binningdata");
  sensor.is_digital = geometric.value("digital", false);
  sensor.thickness = geometric.value("thickness", sensor.thickness);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto [low, high] = sensor.extent(static_cast<int>(axis));
    const Json bins = axis < axes.size() ? axes[axis] : Json{{"min", low}, {"max", high}, {"bins", 1}};
    const float length = bins.at("max").get<float>() - bins.at("min").get<float>();
    sensor.channels[axis] = bins.at("bins");
    sensor.origin[axis] = bins["min"];
    sensor.pitch[axis] = length / static_cast<float>(sensor.channels[axis]);
    // Grids are often made for the smallest or the largest of a volume's modules.
    if (!(2 * length > high - low) || sensor.channels[axis] < 1 || sensor.channels[axis] > limits::kChannels) {
      throw SettingsError(fmt::format(
          "its grid of {} channels over {} mm does not suit {}, which is {} mm long there; the limit is {} channels",
          sensor.channels[axis], length, module_name(imported.module.id), high - low, limits::kChannels));
    }
    if (std::ranges::contains(measured, axis)) sensor.resolution[axis] = resolution_of_pitch(sensor.pitch[axis]);
  }
  for (const Json& by_size : geometric.value("variances", Json::array())) {
    if (const std::size_t axis = by_size.at("index"); axis < 2 && !by_size.at("rms").empty())
      by_size["rms"].get_to(sensor.resolution[axis]), imported.has_errors = true;
  }
  if (std::max(sensor.resolution[0].size(), sensor.resolution[1].size()) > limits::kClusterSizes)
    throw SettingsError(
        fmt::format("it lists errors for more than the limit of {} sizes of cluster", limits::kClusterSizes));
}

void digitize(const Json& settings, ImportedModule& imported) {
  imported.sensor.resolution = {};
  if (settings.contains("geometric")) set_grid(settings["geometric"], imported);
  for (const Json& smearing : settings.value("smearing", Json::array())) {
    const std::size_t index = smearing.at("index");
    if (index < 2) imported.sensor.resolution[index] = {sigma_of(smearing)}, imported.has_errors = true;
    if (index == kTimeIndex) imported.sigma_time = sigma_of(smearing) / kSpeedOfLight;
  }
  if (imported.sensor.resolution[0].empty())
    throw SettingsError(
        fmt::format("it lets {} measure no local0, which every module must", module_name(imported.module.id)));
}

/// For each of the geometry's volumes, the file's.
std::map<int, int> match_volumes(const std::set<int>& listed, const Geometry& geometry,
                                 const std::function<void(const std::string&)>& remark) {
  std::set<int> own;
  for (const ImportedModule& imported : geometry.modules) own.insert(volume_of(imported.module.id));
  const bool is_renumbered = own != listed && own.size() == listed.size() && !listed.contains(0);
  if (is_renumbered) {
    remark(fmt::format("the digitization's volumes {} are taken for the geometry's {}", fmt::join(listed, ", "),
                       fmt::join(own, ", ")));
  }
  std::map<int, int> matched;
  auto next = listed.begin();
  for (const int volume : own) matched[volume] = is_renumbered ? *next++ : volume;
  return matched;
}

}  // namespace

void apply_digitization(const std::filesystem::path& path, Geometry& geometry,
                        const std::function<void(const std::string&)>& remark) {
  with_json(path, [&](const Json& document) {
    std::map<std::array<std::int64_t, 3>, const Json*> settings;
    std::set<int> volumes;
    for (const Json& entry : document.at("entries")) {
      settings[{entry.value("volume", 0), entry.value("layer", 0), entry.value("sensitive", 0)}] = &entry.at("value");
      // Each module reads its entry again.
      constexpr std::size_t kLongestEntry = 16'384;
      if (entry["value"].dump().size() > kLongestEntry)
        throw SettingsError(fmt::format("an entry is longer than the limit of {} letters", kLongestEntry));
      volumes.insert(entry.value("volume", 0));
    }
    const std::map<int, int> matched = match_volumes(volumes, geometry, remark);
    for (ImportedModule& imported : geometry.modules) {
      // The most particular entry holds.
      const std::uint64_t id = imported.module.id;
      std::array<std::int64_t, 3> key{matched.at(volume_of(id)), layer_of(id),
                                      static_cast<std::int64_t>(id >> 8 & 0xFFFFF)};
      for (int level = 2; level >= 0 && !settings.contains(key); --level) key[level] = 0;
      if (!settings.contains(key))
        throw SettingsError(fmt::format("it has no entry for {}; is it this detector's?", module_name(id)));
      digitize(*settings[key], imported);
    }
  });
}

}  // namespace sagitta::acts
