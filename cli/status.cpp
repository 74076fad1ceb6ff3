#include <fmt/format.h>

#include <map>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "client/connection.hpp"
#include "common/system/printable.hpp"
#include "master/device_time.hpp"
#include "master/monitor/overview_json.hpp"

namespace sagitta::cli {
namespace {

void print_status_json(const proto::Status& status) { fmt::print("{}\n", master::status_json(status)); }

void print_device_time(const proto::Status& status, bool is_recent) {
  const auto shares = master::device_shares(status, is_recent);
  const auto percent = [&](const char* activity) { return 100 * shares.at(activity); };
  fmt::print(
      "devices {}: {:.0f}% busy, {:.0f}% without a stream; waiting {:.0f}% for feeders, {:.0f}% for results to be "
      "read, "
      "{:.0f}% for masters, {:.0f}% for the link\n",
      is_recent ? "lately" : "since the start", percent("busy"), percent("no_stream"), percent("feeder"),
      percent("results"), percent("master"), percent("link"));
}

void print_status_text(const proto::Status& status) {
  fmt::print("{} for {:.0f} s: {} events done, {} failed, {} waiting, {} resent\n",
             status.draining() ? "draining, up" : "up", status.uptime_seconds(), status.events_done(),
             status.events_failed(), status.events_waiting(), status.events_resent());
  for (const bool is_recent : {true, false}) print_device_time(status, is_recent);
  for (const proto::MasterStatus& each : status.masters()) {
    if (status.masters_size() == 1) break;
    fmt::print("master {} on {} (pid {}) at {} is {}: {} events\n", each.rank(), printable(each.host()), each.pid(),
               printable(each.endpoint(), kLongestServiceMessage), master::state_of(each), each.events_done());
  }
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
    fmt::print("stream '{}' ({}, priority {}): {} events done, {} waiting{}\n", printable(stream.name()),
               printable(stream.detector()), stream.priority(), stream.events_done(), stream.events_waiting(),
               stream.shared_memory() ? ", in shared memory" : "");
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
