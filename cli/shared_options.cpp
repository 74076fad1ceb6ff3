#include "cli/shared_options.hpp"

#include <charconv>

#include "common/files/detector_file.hpp"
#include "common/files/field_file.hpp"
#include "common/files/toml_text.hpp"
#include "common/model/limits.hpp"

namespace sagitta::cli {

void StreamOptions::add_detector_to(const Command& command) {
  const Option choice = command.option("--detector", "NAME|FILE", detector,
                                       "a built-in detector (see 'detector list') or a detector file");
  if (detector.empty()) choice.required();
  command.option("--field", "TESLA|FILE", field,
                 "a uniform field along z, or a CSV map, in place of the detector's own");
}

void StreamOptions::add_to(const Command& command) {
  add_detector_to(command);
  command.option("--min-pt", "GEV", min_pt, "the lowest transverse momentum to look for")
      .within(0.05, limits::kHighestMinPt);
  command.flag("--displaced", displaced, "also look for tracks and vertices away from the beam");
  command.option("--displaced-radius", "MM", displaced_radius, "how far out they may be made")
      .within(1, limits::kLength);
  command.option("--displaced-d0", "MM", displaced_d0, "and by how much they may miss the beam")
      .within(1, limits::kLength);
  command.option("--menu", "FILE", menu, "a trigger menu in place of the default one (see 'sagitta menu')");
  command.option("--keep", "all|accepted|decisions", keep, "which events get their tracks; all get a trigger decision")
      .one_of({"all", "accepted", "decisions"});
}

proto::Settings StreamOptions::load() const {
  proto::Settings settings;
  settings.set_detector_toml(load_detector_text(detector));
  settings.set_min_pt(static_cast<float>(min_pt));
  settings.set_displaced(displaced);
  settings.set_displaced_radius(static_cast<float>(displaced_radius));
  settings.set_displaced_d0(static_cast<float>(displaced_d0));
  // An empty text would stand for the default menu.
  if (!menu.empty()) settings.set_menu_toml(read_toml_text(menu) + '\n');
  if (keep != "all") settings.set_keep(keep == "accepted" ? proto::Settings::ACCEPTED : proto::Settings::DECISIONS);
  const std::string_view number = std::string_view(field).substr(field.starts_with('+') ? 1 : 0);
  float tesla = 0;
  if (const auto [end, error] = std::from_chars(number.begin(), number.end(), tesla);
      error == std::errc{} && end == number.end()) {
    settings.set_field_tesla(tesla);
  } else if (!field.empty()) {
    put(read_field_map(field), *settings.mutable_field_map());
  }
  return settings;
}

void DeviceOptions::add_to(const Command& command) {
  command.option("--device", "auto|cpu|cuda", device, "auto uses the GPUs and the remaining cores")
      .one_of({"auto", "cpu", "cuda"});
  command
      .option("--threads", "N", threads,
              "reconstruction threads, one for each GPU among them (default: one for each core)")
      .within(1, 4096);
}

worker::DeviceKind DeviceOptions::kind() const {
  if (device == "cpu") return worker::DeviceKind::kCpu;
  return device == "cuda" ? worker::DeviceKind::kCuda : worker::DeviceKind::kAuto;
}

void KeyOptions::add_to(const Command& command) {
  command.option("--key", "FILE", key, "this client's secret key, for a service with keys");
  command.option("--server-key", "FILE", server_key, "that service's public key");
}

std::optional<client::Credentials> KeyOptions::load() const {
  if (key.empty() != server_key.empty()) throw SettingsError("--key and --server-key go together");
  if (key.empty()) return std::nullopt;
  return client::Credentials{read_secret_key(key), read_public_keys(server_key).front()};
}

void QueryOptions::add_to(const Command& command) {
  command.option("--to", "ENDPOINT", endpoint, "the service");
  command.option("--timeout", "SECONDS", timeout, "how long to wait for a sign of life").within(0.01, 1e6);
  keys.add_to(command);
}

proto::Reply QueryOptions::ask(const proto::Request& request) const {
  return client::ask(endpoint, keys.load(), request, seconds(timeout));
}

}  // namespace sagitta::cli
