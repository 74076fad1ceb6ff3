#include "cli/serve_options.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace sagitta::cli {

void ServeOptions::add_to(const Command& command) {
  command.option("--listen", "ENDPOINT", listen, "where feeders connect; beyond loopback it needs --key");
  devices.add_to(command);
  command.option("--key", "FILE", key, "the service's secret key, from 'keygen'");
  command.option("--clients", "FILE", clients, "the public keys that may feed and ask for the status");
  command.option("--operators", "FILE", operators, "the public keys that may also stop the service");
  command.flag("--insecure", insecure, "let anyone who can reach the endpoint feed, without keys");
  command.option("--event-budget", "SECONDS", event_budget, "an event that takes longer gets an error")
      .within(0.001, 1e6);
  command.flag("--verbose", verbose, "log each stream and each refused key");
}

master::GateConfig ServeOptions::gate_config() const {
  master::GateConfig config{.endpoint = listen, .insecure = insecure};
  if (!key.empty()) config.keys = read_secret_key(key);
  if (!clients.empty()) config.clients = read_public_keys(clients);
  if (!operators.empty()) config.operators = read_public_keys(operators);
  config.check();
  return config;
}

void ServeOptions::start_log() const {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("sagitta"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
  spdlog::set_level(verbose ? spdlog::level::debug : spdlog::level::info);
}

}  // namespace sagitta::cli
