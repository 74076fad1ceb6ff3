#include <fmt/core.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "common/system/memory.hpp"
#include "common/wire/mpi_world.hpp"
#include "tracking/backends/cpu/pipeline_targets.hpp"
#include "tracking/backends/cuda/gpus.hpp"

namespace {

// With OMP_PROC_BIND and its kin, OpenMP binds this thread to one core as it is loaded, and all threads and child
// processes would inherit that. A program's .preinit_array runs before any library does, even a sanitizer's.
cpu_set_t mask_at_start;
__attribute__((no_sanitize("address", "thread", "undefined"))) void note_mask(int /*argc*/, char** /*argv*/,
                                                                              char** /*envp*/) {
  syscall(SYS_sched_getaffinity, 0, sizeof mask_at_start, &mask_at_start);
}
[[gnu::used, gnu::section(".preinit_array")]] const auto kNoteMask = &note_mask;

std::string version() {
  return fmt::format("sagitta {} (vectors: {}, CUDA: {}, MPI: {})", SAGITTA_VERSION,
                     sagitta::cpu::vector_targets().front().name, sagitta::cuda::toolkit_version(),
                     sagitta::MpiWorld::library_name());
}

}  // namespace

int main(int argc, char** argv) {
  using namespace sagitta::cli;
  sched_setaffinity(0, sizeof mask_at_start, &mask_at_start);
  sagitta::keep_freed_memory();
  return run_program({argv, static_cast<std::size_t>(argc)}, version, [](const Command& program) {
    for (const auto add : {add_find, add_launch, add_serve, add_feed, add_status, add_stop, add_keygen, add_simulate,
                           add_score, add_display, add_detector, add_menu})
      add(program);
  });
}
