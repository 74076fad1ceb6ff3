#include "common/wire/settings_message.hpp"

#include "common/event/errors.hpp"
#include "proto/sagitta.pb.h"

namespace sagitta {
namespace {

Field field_of(const proto::FieldMap& map) {
  if (!map.has_box()) {
    return Field(FieldMap{map.r_nodes(),
                          map.z_nodes(),
                          map.r_max(),
                          map.z_min(),
                          map.z_max(),
                          {map.br().begin(), map.br().end()},
                          {map.bz().begin(), map.bz().end()}});
  }
  const proto::BoxMap& box = map.box();
  if (box.nodes_size() != 3 || box.low_size() != 3 || box.high_size() != 3)
    throw SettingsError("the field map's box needs three each of nodes, low and high");
  return Field(BoxMap{{box.nodes(0), box.nodes(1), box.nodes(2)},
                      {box.low(0), box.low(1), box.low(2)},
                      {box.high(0), box.high(1), box.high(2)},
                      {box.values().begin(), box.values().end()}});
}

void put(const Field& field, proto::FieldMap& message) {
  if (const BoxMap& box = field.box(); !box.values.empty()) {
    proto::BoxMap& sent = *message.mutable_box();
    sent.mutable_nodes()->Add(box.nodes.begin(), box.nodes.end());
    sent.mutable_low()->Add(box.low.begin(), box.low.end());
    sent.mutable_high()->Add(box.high.begin(), box.high.end());
    sent.mutable_values()->Add(box.values.begin(), box.values.end());
    return;
  }
  const FieldMap& map = field.map();
  message.set_r_nodes(map.r_nodes);
  message.set_z_nodes(map.z_nodes);
  message.set_r_max(map.r_max);
  message.set_z_min(map.z_min);
  message.set_z_max(map.z_max);
  message.mutable_br()->Add(map.br.begin(), map.br.end());
  message.mutable_bz()->Add(map.bz.begin(), map.bz.end());
}

}  // namespace

void put(const LoadedSettings& settings, proto::Settings& message) {
  if (settings.detector_name) message.set_detector_name(*settings.detector_name);
  if (settings.detector_toml) message.set_detector_toml(*settings.detector_toml);
  if (settings.field_tesla) message.set_field_tesla(*settings.field_tesla);
  if (settings.field_map) put(*settings.field_map, *message.mutable_field_map());
  message.set_menu_toml(settings.menu_toml);
  const Search& search = settings.search;
  message.set_min_pt(search.min_pt);
  message.set_displaced(search.displaced);
  message.set_displaced_radius(search.displaced_radius);
  message.set_displaced_d0(search.displaced_impact);
  message.set_keep(static_cast<proto::Settings::Keep>(search.keep));
  message.set_send_samples(search.sends_samples);
}

std::string serialize_settings(const LoadedSettings& settings) {
  proto::Settings message;
  put(settings, message);
  return message.SerializeAsString();
}

LoadedSettings parse_settings(const std::string& bytes) {
  proto::Settings message;
  if (!message.ParseFromString(bytes)) throw SettingsError("the settings are not a sagitta.proto.Settings");
  if (!proto::Settings::Keep_IsValid(message.keep())) throw SettingsError("the settings' keep is not known");
  LoadedSettings settings{.menu_toml = message.menu_toml()};
  if (message.has_detector_name()) settings.detector_name = message.detector_name();
  if (message.has_detector_toml()) settings.detector_toml = message.detector_toml();
  if (message.has_field_tesla()) settings.field_tesla = message.field_tesla();
  if (message.has_field_map()) settings.field_map = field_of(message.field_map());
  Search& search = settings.search;
  if (message.min_pt() != 0) search.min_pt = message.min_pt();
  search.displaced = message.displaced();
  if (message.displaced_radius() != 0) search.displaced_radius = message.displaced_radius();
  if (message.displaced_d0() != 0) search.displaced_impact = message.displaced_d0();
  search.keep = static_cast<Keep>(message.keep());
  search.sends_samples = message.send_samples();
  return settings;
}

}  // namespace sagitta
