#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "common/files/table_reader.hpp"

namespace sagitta::cli {
namespace {

using Json = nlohmann::ordered_json;

const char* state_of(const proto::WorkerStatus& worker) { return worker.lost() ? "lost" : "ready"; }

std::map<std::string, std::uint64_t> lines_of(const proto::Status& status) {
  return {status.lines_fired().begin(), status.lines_fired().end()};
}

void print_json(const proto::Status& status) {
  Json all{{"events_done", status.events_done()},
           {"events_failed", status.events_failed()},
           {"events_waiting", status.events_waiting()},
           {"events_resent", status.events_resent()},
           {"uptime_seconds", status.uptime_seconds()},
           {"draining", status.draining()},
           {"pid", status.pid()},
           {"workers", Json::array()},
           {"streams", Json::array()},
           {"lines_fired", lines_of(status)}};
  for (const proto::WorkerStatus& worker : status.workers()) {
    all["workers"].push_back({{"rank", worker.rank()},
                              {"host", worker.host()},
                              {"pid", worker.pid()},
                              {"state", state_of(worker)},
                              {"devices", std::vector(worker.devices().begin(), worker.devices().end())},
                              {"devices_retired", worker.devices_retired()},
                              {"events_done", worker.events_done()},
                              {"result_messages", worker.result_messages()}});
  }
  for (const proto::StreamStatus& stream : status.streams()) {
    all["streams"].push_back({{"name", stream.name()},
                              {"detector", stream.detector()},
                              {"priority", stream.priority()},
                              {"events_done", stream.events_done()},
                              {"events_waiting", stream.events_waiting()}});
  }
  fmt::print("{}\n", all.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_text(const proto::Status& status) {
  fmt::print("{} for {:.0f} s: {} events done, {} failed, {} waiting, {} resent\n",
             status.draining() ? "draining, up" : "up", status.uptime_seconds(), status.events_done(),
             status.events_failed(), status.events_waiting(), status.events_resent());
  for (const proto::WorkerStatus& worker : status.workers()) {
    std::map<std::string, int> kinds;
    for (const std::string& device : worker.devices()) ++kinds[printable(device)];
    std::string devices;
    for (const auto& [name, count] : kinds) devices += fmt::format(", {} x {}", count, name);
    fmt::print("worker {} on {} (pid {}) is {}: {} events{}{}\n", worker.rank(), printable(worker.host()), worker.pid(),
               state_of(worker), worker.events_done(), devices,
               worker.devices_retired() > 0 ? fmt::format(", {} retired", worker.devices_retired()) : "");
  }
  for (const auto& [name, count] : lines_of(status))
    fmt::print("line {} fired for {} events\n", printable(name), count);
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
    (*as_json ? print_json : print_text)(query->ask(request).status());
    return kAllDone;
  });
}

}  // namespace sagitta::cli
