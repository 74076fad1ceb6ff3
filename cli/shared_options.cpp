#include "cli/shared_options.hpp"

#include "common/event/limits.hpp"

namespace sagitta::cli {

void StreamOptions::add_detector_to(const Command& command) {
  const Option choice = command.option("--detector", "NAME|FILE", detector,
                                       "a built-in detector (see 'detector list') or a detector file");
  if (detector.empty()) choice.required();
  command.option("--field", "TESLA|FILE", field,
                 "a uniform field (along z; behind a target, y) or a CSV map, in place of the detector's own");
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
  command.option("--mask", "FILE", mask, "noisy channels, as geometry_id,channel0,channel1; their cells are left out");
  command.option("--menu", "FILE", menu, "a trigger menu in place of the default one (see 'sagitta menu')");
  command.option("--keep", "all|accepted|decisions", keep, "which events get their tracks; all get a trigger decision")
      .one_of({"all", "accepted", "decisions"});
}

void DeviceOptions::add_to(const Command& command) {
  command.option("--device", "auto|cpu|cuda", device, "auto uses the GPUs and the remaining cores")
      .one_of({"auto", "cpu", "cuda"});
  command
      .option("--threads", "N", threads,
              "reconstruction threads, one for each GPU among them (default: one for each core)")
      .within(1, 4096);
  command.option("--event-budget", "SECONDS", event_budget, "an event that takes longer gets an error")
      .within(kLeastEventBudget, kMostEventBudget);
}

worker::DeviceKind DeviceOptions::kind() const {
  if (device == "cpu") return worker::DeviceKind::kCpu;
  return device == "cuda" ? worker::DeviceKind::kCuda : worker::DeviceKind::kAuto;
}

void KeyOptions::add_to(const Command& command) {
  command.option("--key", "FILE", key, "this client's secret key, for a service with keys");
  command.option("--server-key", "FILE", server_key, "that service's public key");
}

std::optional<client::Credentials> KeyOptions::load() const { return client::read_credentials(key, server_key); }

void QueryOptions::add_to(const Command& command) {
  command.option("--to", "ENDPOINT", endpoint, "the service");
  command.option("--timeout", "SECONDS", timeout, "how long to wait for a sign of life").within(0.01, 1e6);
  keys.add_to(command);
}

}  // namespace sagitta::cli
