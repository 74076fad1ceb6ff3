#include "tests/support/network.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>

namespace sagitta::testing {
namespace {

void must_run(const Words& words) {
  if (const Finished finished = run(words); finished.status != 0) throw std::runtime_error(finished.output);
}

void ip(int host, const Words& words) { must_run(Words{"ip", "-n", Network::name_of(host)} + words); }
std::string port_of(int host) { return fmt::format("port{}", host); }

}  // namespace

bool Network::is_possible() { return run({"unshare", "--net", "--mount", "true"}).status == 0; }
std::string Network::name_of(int host) { return fmt::format("sagitta{}-{}", getpid(), host); }
std::string Network::address_of(int host) { return fmt::format("10.77.0.{}", host + 1); }

Network::Network(int hosts, const std::filesystem::path& folder) : hosts_(hosts), agent_(folder / "agent") {
  std::ofstream hostfile(folder / "hosts");
  for (int host = 1; host < hosts; ++host) hostfile << address_of(host) << " slots=2\n";
  std::ofstream(agent_) << fmt::format(R"(#!/bin/sh
name=sagitta{}-$((${{1##*.}} - 1)); shift
[ -e "$0-$name-is-silent" ] && exec sleep 100
exec ip netns exec "$name" unshare --uts sh -c "hostname $name; $*"
)",
                                       getpid());
  std::filesystem::permissions(agent_, std::filesystem::perms::owner_all);
  try {
    connect_all();
  } catch (const std::runtime_error&) {
    remove_all();
    throw;
  }
}

void Network::connect_all() const {
  for (int host = 0; host < hosts_; ++host) {
    must_run({"ip", "netns", "add", name_of(host)});
    if (host == 0) {
      // A bridge otherwise borrows a port's address, and the other hosts lose it for a while when that port goes.
      ip(0, {"link", "add", "wire", "address", "02:00:00:00:77:01", "type", "bridge"});
    } else {
      ip(0, {"link", "add", port_of(host), "type", "veth", "peer", "name", "wire", "netns", name_of(host)});
      ip(0, {"link", "set", port_of(host), "master", "wire", "up"});
    }
    ip(host, {"address", "add", address_of(host) + "/24", "dev", "wire"});
    for (const char* device : {"wire", "lo"}) ip(host, {"link", "set", device, "up"});
  }
}

Words Network::on(int host, const Words& words) const {
  return Words{"ip",
               "netns",
               "exec",
               name_of(host),
               "env",
               "OMPI_MCA_plm_rsh_agent=" + agent_,
               "PRTE_MCA_plm_ssh_agent=" + agent_} +
         words;
}

void Network::set_link(int host, bool is_up) { ip(0, {"link", "set", port_of(host), is_up ? "up" : "down"}); }

void Network::shape_link(int host, const std::string& rate) {
  for (const auto& [end, device] : {std::pair(0, port_of(host)), {host, "wire"}})
    must_run({"tc", "-n", name_of(end), "qdisc", "add", "dev", device, "root", "tbf", "rate", rate, "burst", "256k",
              "latency", "50ms"});
}

/// Only what was started through `on` has processes there.
void Network::kill_all_on(int host) {
  std::istringstream pids(run({"ip", "netns", "pids", name_of(host)}).output);
  for (pid_t pid = 0; pids >> pid;) kill(pid, SIGKILL);
}

void Network::remove(int host) {
  kill_all_on(host);
  run({"ip", "netns", "delete", name_of(host)});
}

void Network::silence(int host) const {
  std::ofstream(fmt::format("{}-{}-is-silent", agent_, name_of(host))).close();
  kill_all_on(host);
}

void Network::remove_all() const {
  for (int host = 0; host < hosts_; ++host) remove(host);
}

}  // namespace sagitta::testing
