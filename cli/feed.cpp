#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/event_run.hpp"
#include "client/feeder.hpp"
#include "common/event/limits.hpp"

namespace sagitta::cli {
namespace {

struct FeedOptions {
  RunOptions run;
  KeyOptions keys;
  std::vector<std::string> endpoints;
  std::string name;
  int priority = 10;
  double timeout = 30;
};

std::unique_ptr<Reconstructor> make_feeder(const FeedOptions& options, const LoadedSettings& settings,
                                           RunReport& report) {
  return client::open_feeder({.endpoints = options.endpoints,
                              .settings = settings,
                              .name = options.name,
                              .priority = options.priority,
                              .credentials = options.keys.load(),
                              .timeout = seconds(options.timeout),
                              .notify = [&report](const std::string& message) { report.say(message); }});
}

}  // namespace

void add_feed(const Command& program) {
  const Command command =
      program.subcommand("feed", "Stream events to a service",
                         "sagitta feed events --detector trackml --to tcp://127.0.0.1:5555 --out results");
  const auto options = std::make_shared<FeedOptions>();
  options->run.add_to(command);
  command.option(
      "--to", "ENDPOINT", options->endpoints,
      fmt::format("the service (default: {}); with several, the load is spread and fails over", kDefaultEndpoint));
  command.option("--name", "TEXT", options->name, "the stream's name in 'status'");
  command.option("--priority", "N", options->priority, "the stream's share of a busy service, 1 to 100")
      .within(1, limits::kHighestPriority);
  command.option("--timeout", "SECONDS", options->timeout, "how long to go on without any service").within(0.01, 1e9);
  options->keys.add_to(command);
  command.on_run([=] {
    return run_events(options->run, [&](const LoadedSettings& settings, const auto&, auto, RunReport& report) {
      return make_feeder(*options, settings, report);
    });
  });
}

}  // namespace sagitta::cli
