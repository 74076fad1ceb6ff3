#pragma once

#include "cli/options.hpp"

namespace sagitta::cli {

void add_find(const Command& program);
void add_feed(const Command& program);
void add_serve(const Command& program);
void add_launch(const Command& program);
void add_status(const Command& program);
void add_stop(const Command& program);
void add_keygen(const Command& program);
void add_simulate(const Command& program);
void add_score(const Command& program);
void add_display(const Command& program);
void add_menu(const Command& program);
void add_detector(const Command& program);

}  // namespace sagitta::cli
