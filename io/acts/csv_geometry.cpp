// ACTS's detectors.csv, and TrackML's table, which has the same axes but other columns for ids and outlines.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include <map>
#include "common/event/errors.hpp"
#include "io/acts/geometry.hpp"
#include "io/csv/optional_columns.hpp"
#include "io/csv/table_reader.hpp"

namespace sagitta::acts {
namespace {

class CsvGeometry {
 public:
  explicit CsvGeometry(const std::filesystem::path& path) : table_(path, {{"cx", "cy", "cz", "rot_xu"}}) {}

  Geometry read() {
    while (table_.next_row()) {
      try {
        read_row();
      } catch (const SettingsError& error) {
        table_.fail(error.what());
      }
    }
    for (const auto& [name, tube] : tubes_) {
      if (!layers_with_modules_.contains(name)) geometry_.tubes.push_back(tube);
    }
    return std::move(geometry_);
  }

 private:
  using LayerName = std::pair<std::int64_t, std::int64_t>;

  float number(std::string_view name) { return table_.number(table_.column(name)); }
  [[nodiscard]] std::int64_t whole(std::string_view name) const { return table_.integer(table_.column(name)); }
  /// ACTS writes -1 for what it does not know.
  float size_if_known(std::string_view name) { return table_.find({name}) ? std::max(number(name), 0.0F) : 0; }
  Triple axis(char name) {
    return {number(fmt::format("rot_x{}", name)), number(fmt::format("rot_y{}", name)),
            number(fmt::format("rot_z{}", name))};
  }

  void read_row() {
    const Triple centre{number("cx"), number("cy"), number("cz")};
    const LayerName layer{whole("volume_id"), whole("layer_id")};
    if (is_acts_ && whole("module_id") == 0) return read_layer(layer, centre);
    layers_with_modules_.insert(layer);
    const std::uint64_t id = table_.find({"geometry_id"})
                                 ? whole("geometry_id")
                                 : checked_geometry_id(layer.first, layer.second, whole("module_id"));
    Sensor& sensor = add_module(geometry_, id, {centre, axis('u'), axis('v')}, axis('w')).sensor;
    sensor.outline = is_acts_
                         ? acts_outline(id)
                         : outline_of(id, Bounds::kTrapezoid, "",
                                      std::array{number("module_minhu"), number("module_maxhu"), number("module_hv")});
    sensor.thickness = size_if_known("module_t");
    sensor.pitch = {size_if_known("pitch_u"), size_if_known("pitch_v")};
    for (const int along : {0, 1}) {
      if (sensor.pitch[0] > 0 && sensor.pitch[along] > 0)
        sensor.resolution[along] = resolution_of_pitch(sensor.pitch[along]);
    }
  }

  std::vector<LocalPoint> acts_outline(std::uint64_t id) {
    const std::int64_t type = whole("bounds_type");
    const Bounds bounds = type == 6   ? Bounds::kRectangle
                          : type == 7 ? Bounds::kTrapezoid
                          : type == 2 ? Bounds::kDiamond
                                      : Bounds::kOther;
    std::vector<float> values(bounds == Bounds::kDiamond ? 5 : 4);
    for (std::size_t place = 0; place < values.size(); ++place)
      values[place] = number(fmt::format("bound_param{}", place));
    if (bounds == Bounds::kTrapezoid && values.back() == -1) values.pop_back();  // an older ACTS has no angle
    return outline_of(id, bounds, fmt::format("of type {}", type), values);
  }

  /// Odd layers only guide ACTS's navigation.
  void read_layer(const LayerName& name, const Triple& centre) {
    constexpr std::int64_t kCylinder = 1;
    if (name.second == 0 || name.second % 2 != 0 || whole("bounds_type") != kCylinder) return;
    const float half_length = number("bound_param1");
    tubes_.try_emplace(
        name,
        Layer{.position = number("bound_param0"), .low = centre[2] - half_length, .high = centre[2] + half_length});
  }

  TableReader table_;
  bool is_acts_ = table_.find({"bounds_type"}).has_value();
  Geometry geometry_;
  std::set<LayerName> layers_with_modules_;
  std::map<LayerName, Layer> tubes_;
};

}  // namespace

Geometry read_csv_geometry(const std::filesystem::path& path) { return CsvGeometry(path).read(); }

}  // namespace sagitta::acts
