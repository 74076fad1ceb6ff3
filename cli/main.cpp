#include <fmt/core.h>

#include "cli/commands.hpp"
#include "common/system/memory.hpp"
#include "common/wire/mpi_link.hpp"
#include "worker/cpu/pipeline_targets.hpp"
#include "worker/cuda/gpus.hpp"

namespace {

std::string version() {
  return fmt::format("sagitta {} (vectors: {}, CUDA: {}, MPI: {})", SAGITTA_VERSION,
                     sagitta::cpu::vector_targets().front().name, sagitta::cuda::toolkit_version(),
                     sagitta::MpiLink::library_name());
}

}  // namespace

int main(int argc, char** argv) {
  using namespace sagitta::cli;
  sagitta::keep_freed_memory();
  return run_program({argv, static_cast<std::size_t>(argc)}, version, [](const Command& program) {
    for (const auto add : {add_find, add_launch, add_serve, add_feed, add_status, add_stop, add_keygen, add_simulate,
                           add_score, add_display, add_detector, add_menu})
      add(program);
  });
}
