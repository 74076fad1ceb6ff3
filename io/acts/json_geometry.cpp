// ACTS's surfaces JSON, and detray's geometry and homogeneous material.
#include <map>

#include "common/event/limits.hpp"
#include "io/acts/geometry.hpp"
#include "io/acts/json_file.hpp"

namespace sagitta::acts {
namespace {

/// ACTS writes a rotation row by row, and null for none. detray writes it column by column.
ImportedModule& add_placed(Geometry& geometry, std::uint64_t id, const Json& transform, bool by_rows) {
  const auto read = [&]<class Values>(const char* key, Values usual) {
    return transform.contains(key) && !transform[key].is_null() ? transform[key].get<Values>() : usual;
  };
  const auto rotation = read("rotation", std::array<float, 9>{1, 0, 0, 0, 1, 0, 0, 0, 1});
  const auto axis = [&](std::size_t index) {
    const std::size_t first = by_rows ? index : 3 * index;
    const std::size_t step = by_rows ? 3 : 1;
    return Triple{rotation[first], rotation[first + step], rotation[first + 2 * step]};
  };
  return add_module(geometry, id, {read("translation", Triple{}), axis(0), axis(1)}, axis(2));
}

void set_slab(ImportedModule& module, float thickness, const Json& radiation_length) {
  if (!(thickness > 0) || !radiation_length.is_number() || !(radiation_length.get<float>() > 0)) return;
  module.sensor.thickness = std::min(thickness, limits::kSensorThickness);
  module.material = thickness / radiation_length.get<float>();
}

Geometry acts_surfaces(const Json& entries) {
  static const std::map<std::string, Bounds> kBounds{{"RectangleBounds", Bounds::kRectangle},
                                                     {"TrapezoidBounds", Bounds::kTrapezoid},
                                                     {"DiamondBounds", Bounds::kDiamond},
                                                     {"ConvexPolygonBounds", Bounds::kPolygon}};
  Geometry geometry;
  for (const Json& entry : entries) {
    if (entry.value("sensitive", 0) == 0) continue;
    const Json& surface = entry.at("value");
    const std::uint64_t id =
        surface.contains("geo_id") && surface["geo_id"].is_number()
            ? surface["geo_id"].get<std::uint64_t>()
            : geometry_id_of(entry.value("volume", 0), entry.value("layer", 0), entry.at("sensitive")) |
                  entry.value("extra", 0U);
    ImportedModule& module = add_placed(geometry, id, surface.at("transform"), true);
    const std::string type = surface.at("bounds").at("type");
    module.sensor.outline = outline_of(id, kBounds.contains(type) ? kBounds.at(type) : Bounds::kOther, type,
                                       surface["bounds"].value("values", std::vector<float>()));
    if (const Json::json_pointer slab("/material/data/0/0"); surface.contains(slab / "material" / 0))
      set_slab(module, surface[slab].value("thickness", 0.0F), surface[slab / "material" / 0]);
  }
  return geometry;
}

/// By the index of the volume and that of the surface within it.
using Slabs = std::map<std::pair<std::uint64_t, std::uint64_t>, std::pair<float, Json>>;

Slabs detray_slabs(const std::filesystem::path& geometry_file) {
  std::string name = geometry_file.filename();
  const std::string_view tag = "geometry.json";
  if (const std::size_t place = name.rfind(tag); place != std::string::npos)
    name.replace(place, tag.size(), "homogeneous_material.json");
  const std::filesystem::path path = geometry_file.parent_path() / name;
  if (path == geometry_file || !std::filesystem::exists(path)) return {};
  return with_json(path, [](const Json& document) {
    Slabs slabs;
    for (const Json& volume : document.at("data").at("volumes")) {
      for (const Json& slab : volume.value("material_slabs", Json::array()))
        slabs[{volume.at("volume_link"), slab.at("surface_idx")}] = {slab.at("thickness"),
                                                                     slab.at("material").at("params").at(0)};
    }
    return slabs;
  });
}

void add_detray_surface(const Json& surface, const Slabs::mapped_type* slab, Geometry& geometry) {
  constexpr int kSensitive = 1, kPassive = 2;
  constexpr int kCylinder = 2, kRectangle = 5, kTrapezoid = 7;
  const Json& mask = surface.contains("masks") ? surface["masks"].at(0) : surface.at("mask");
  const int shape = mask.at("shape");
  const Json& sizes = mask.at("boundaries");
  if (surface.at("type") == kPassive && shape == kCylinder) {
    const float z = surface.at("transform").at("translation").at(2);
    geometry.tubes.push_back(
        {.position = sizes.at(0), .low = z + sizes.at(1).get<float>(), .high = z + sizes.at(2).get<float>()});
  }
  if (surface.at("type") != kSensitive) return;
  // A geometry that came from ACTS keeps its ids, and the events have those.
  std::uint64_t id = surface.value("source", UINT64_MAX);
  if (id == UINT64_MAX) id = surface.contains("barcode") ? surface["barcode"] : surface.at("identifier");
  ImportedModule& module = add_placed(geometry, id, surface.at("transform"), false);
  const bool is_known = shape == kRectangle || shape == kTrapezoid;
  const auto half = [&](int place) {
    return is_known ? sizes.at(shape == kRectangle ? place / 2 : place).get<float>() : 0;
  };
  module.sensor.outline = outline_of(id, is_known ? Bounds::kTrapezoid : Bounds::kOther,
                                     fmt::format("of shape {}", shape), std::array{half(0), half(1), half(2)});
  if (slab != nullptr) set_slab(module, slab->first, slab->second);
}

Geometry detray_geometry(const Json& volumes, const Slabs& slabs) {
  Geometry geometry;
  for (const Json& volume : volumes) {
    std::uint64_t index = 0;
    for (const Json& surface : volume.at("surfaces")) {
      const auto slab = slabs.find({volume.at("index"), index++});
      add_detray_surface(surface, slab == slabs.end() ? nullptr : &slab->second, geometry);
    }
  }
  return geometry;
}

/// ACTS gives its JSON the name detector.csv, so the name does not tell.
bool is_json(const std::filesystem::path& path) {
  std::array<char, 64> start{};
  const std::string_view text(start.data(), open_bytes(path)(start));
  const std::size_t first = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return first != std::string_view::npos && text[first] == '{';
}

}  // namespace

Geometry read_geometry(const std::filesystem::path& path) {
  if (!is_json(path)) return read_csv_geometry(path);
  return with_json(path, [&](const Json& document) {
    if (document.contains("entries")) {
      Geometry geometry = acts_surfaces(document["entries"]);
      if (geometry.modules.empty())
        throw SettingsError("it has no sensitive surface; a digitization goes after --digitization");
      return geometry;
    }
    if (document.value(Json::json_pointer("/header/common/tag"), "geometry") != "geometry")
      throw SettingsError("it is not detray's geometry; give that, and the material beside it is read too");
    return detray_geometry(document.at("data").at("volumes"), detray_slabs(path));
  });
}

}  // namespace sagitta::acts
