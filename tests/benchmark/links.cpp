// The real program on three hosts whose links limit it.
#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/benchmark/sections.hpp"
#include "tests/support/network.hpp"

namespace sagitta::testing {
namespace {

namespace fs = std::filesystem;

/// The feeder is on host 0, whose link is not shaped.
double events_per_second(const Network& network, const fs::path& folder, const std::string& masters) {
  const std::string program = fs::read_symlink("/proc/self/exe").replace_filename("sagitta");
  const std::string endpoint = "tcp://" + Network::address_of(1) + ":5555";
  run({program, "simulate", "--out", folder / "events", "--events", "10", "--tracks", "2000", "--force"});
  Process service(network.on(1, {program, "launch", "--hostfile", folder / "hosts", "--masters", masters, "--listen",
                                 endpoint, "--insecure", "--threads", "1", "--device", "cpu"}));
  run(network.on(0, {program, "status", "--to", endpoint, "--timeout", "60"}));
  const Finished fed = run(network.on(0, {program, "feed", folder / "events", "--detector", "toy", "--to", endpoint,
                                          "--out", folder / "out", "--force", "--repeat", "150"}));
  if (fed.status != 0) throw std::runtime_error(fed.output + service.output());
  return nlohmann::json::parse(std::ifstream(folder / "out/summary.json")).at("events_per_second");
}

}  // namespace

void time_shaped_links() {
  fmt::print("\nThree hosts with links of 200 Mb/s each way, fed with events of 2000 tracks from a fourth.\n");
  if (!Network::is_possible()) return fmt::print("Left out: network namespaces need root.\n");
  const fs::path folder = fs::temp_directory_path() / fmt::format("sagitta-links-{}", getpid());
  if (!fs::create_directory(folder)) throw std::runtime_error(folder.string() + " is in the way");
  const Network network(4, folder);
  for (const int host : {1, 2, 3}) Network::shape_link(host, "200mbit");
  const double one = events_per_second(network, folder, "1");
  const double three = events_per_second(network, folder, "per-host");
  fmt::print("one master {:.0f} events/s, three {:.0f}: {:.2f} times\n", one, three, three / one);
  fs::remove_all(folder);
}

}  // namespace sagitta::testing
