#include <fmt/core.h>

#include <memory>

#include "cli/commands.hpp"
#include "common/wire/keys.hpp"

namespace sagitta::cli {

void add_keygen(const Command& program) {
  const Command command =
      program.subcommand("keygen", "Make a pair of keys for a service or a client", "sagitta keygen alice");
  const auto name = std::make_shared<std::string>();
  command.option("NAME", "PATH", *name, "writes NAME.key and NAME.pub").required();
  command.on_run([=] {
    write_new_keys(*name);
    fmt::print("wrote {0}.key, to keep secret, and {0}.pub, to hand out\n", *name);
    return kAllDone;
  });
}

}  // namespace sagitta::cli
