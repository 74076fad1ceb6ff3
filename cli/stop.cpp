#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "client/connection.hpp"

namespace sagitta::cli {

void add_stop(const Command& program) {
  const Command command = program.subcommand("stop", "Let a service finish the events that it has, and end it",
                                             "sagitta stop --to tcp://127.0.0.1:5555");
  const auto query = std::make_shared<QueryOptions>();
  query->add_to(command);
  command.on_run([=] {
    proto::Request request;
    request.mutable_stop();
    if (!client::ask(query->endpoint, query->keys.load(), request, seconds(query->timeout)).has_stopped())
      throw SettingsError(query->endpoint + " is not a Sagitta service");
    fmt::print("the service at {} has stopped\n", query->endpoint);
    return kAllDone;
  });
}

}  // namespace sagitta::cli
