#include <fmt/core.h>

#include "cli/commands.hpp"
#include "io/toml/menu_file.hpp"

namespace sagitta::cli {

void add_menu(const Command& program) {
  program.subcommand("menu", "Print the default trigger menu, to start your own from", "sagitta menu > menu.toml")
      .on_run([] {
        fmt::print("{}", default_menu_text());
        return kAllDone;
      });
}

}  // namespace sagitta::cli
