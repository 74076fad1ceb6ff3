#include <fmt/format.h>

#include <map>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "client/connection.hpp"
#include "common/system/printable.hpp"
#include "master/monitor/overview_json.hpp"

namespace sagitta::cli {
namespace {

void print_status_json(const proto::Status& status) { fmt::print("{}\n", master::status_json(status)); }

void print_status_text(const proto::Status& status) {
  fmt::print("{} for {:.0f} s: {} events done, {} failed, {} waiting, {} resent\n",
             status.draining() ? "draining, up" : "up", status.uptime_seconds(), status.events_done(),
             status.events_failed(), status.events_waiting(), status.events_resent());
  for (const proto::WorkerStatus& worker : status.workers()) {
    std::map<std::string, int> kinds;
    for (const std::string& device : worker.devices()) ++kinds[printable(device)];
    std::string devices;
    for (const auto& [name, count] : kinds) devices += fmt::format(", {} x {}", count, name);
    fmt::print("worker {} on {} (pid {}) is {}: {} events{}{}\n", worker.rank(), printable(worker.host()), worker.pid(),
               master::state_of(worker), worker.events_done(), devices,
               worker.devices_retired() > 0 ? fmt::format(", {} retired", worker.devices_retired()) : "");
  }
  const std::map<std::string, std::uint64_t> lines(status.lines_fired().begin(), status.lines_fired().end());
  for (const auto& [name, count] : lines) fmt::print("line {} fired for {} events\n", printable(name), count);
  for (const proto::StreamStatus& stream : status.streams()) {
    fmt::print("stream '{}' ({}, priority {}): {} events done, {} waiting\n", printable(stream.name()),
               printable(stream.detector()), stream.priority(), stream.events_done(), stream.events_waiting());
  }
}

}  // namespace

void add_status(const Command& program) {
  const Command command = program.subcommand("status", "Show a service's workers and streams", "sagitta status --json");
  const auto query = std::make_shared<QueryOptions>();
  const auto as_json = std::make_shared<bool>();
  query->add_to(command);
  command.flag("--json", *as_json, "print JSON");
  command.on_run([=] {
    proto::Request request;
    request.mutable_status();
    (*as_json ? print_status_json : print_status_text)(
        client::ask(query->endpoint, query->keys.load(), request, seconds(query->timeout)).status());
    return kAllDone;
  });
}

}  // namespace sagitta::cli
