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
  command.option("--users", "NAME,...", users,
                 "other users of this host who may feed without keys, ask for the status and see the monitor");
  command.flag("--insecure", insecure, "let anyone who can reach the service do so, on this host or another");
  command.flag("--no-shared-memory", no_shared_memory,
               "take the events of feeders on this host through their sockets too");
  command
      .option("--http", "[HOST:]PORT", http,
              "if given, serve metrics, health checks and a live page; without HOST on loopback")
      .alone_means("9555");
  command.option("--log-format", "text|json", log_format, "how the log on standard error is written")
      .one_of({"text", "json"});
  command.flag("--verbose", verbose, "log each stream, and each refused key or user");
}

void ServeOptions::settle(const Command& command) {
  if (!config.empty()) command.fill_in_from(config);
  start_service_log(log_format == "json", verbose);
}

master::ListenerConfig ServeOptions::listener_config() const {
  master::ListenerConfig listener{.endpoint = listen, .users = {master::LocalUsers::parse(users), insecure}};
  if (!key.empty() && !users.empty() && http.empty())
    throw SettingsError("with --key everyone needs a key, and --users concerns only --http; use --clients");
  if (!key.empty()) listener.keys = read_secret_key(key);
  if (!clients.empty()) listener.clients = read_public_keys(clients);
  if (!operators.empty()) listener.operators = read_public_keys(operators);
  listener.check();
  return listener;
}

}  // namespace sagitta::cli
