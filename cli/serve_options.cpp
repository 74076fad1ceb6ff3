#include "cli/serve_options.hpp"

#include "cli/service_log.hpp"

namespace sagitta::cli {

void ServeOptions::add_to(const Command& command) {
  command.option("--config", "FILE", config, "a TOML file of these options; the command line overrides it");
  command.option("--listen", "ENDPOINT", listen, "where feeders connect; beyond loopback it needs --key");
  devices.add_to(command);
  command.option("--key", "FILE", key, "the service's secret key, from 'keygen'");
  command.option("--clients", "FILE", clients, "the public keys that may feed and ask for the status");
  command.option("--operators", "FILE", operators, "the public keys that may also stop the service");
  command.flag("--insecure", insecure, "let anyone who can reach the endpoint feed, without keys");
  command
      .option("--http", "[HOST:]PORT", http,
              "if given, serve metrics, health checks and a live page; without HOST on loopback")
      .alone_means("9555");
  command.option("--log-format", "text|json", log_format, "how the log on standard error is written")
      .one_of({"text", "json"});
  command.flag("--verbose", verbose, "log each stream and each refused key");
}

void ServeOptions::settle(const Command& command) {
  if (!config.empty()) command.fill_in_from(config);
  start_service_log(log_format == "json", verbose);
}

master::GateConfig ServeOptions::gate_config() const {
  master::GateConfig gate{.endpoint = listen, .insecure = insecure};
  if (!key.empty()) gate.keys = read_secret_key(key);
  if (!clients.empty()) gate.clients = read_public_keys(clients);
  if (!operators.empty()) gate.operators = read_public_keys(operators);
  gate.check();
  return gate;
}

}  // namespace sagitta::cli
