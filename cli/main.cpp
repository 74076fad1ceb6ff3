#include <fmt/core.h>
#include <malloc.h>

#include "cli/commands.hpp"
#include "worker/cpu/pipeline_targets.hpp"
#include "worker/cuda/gpus.hpp"

int main(int argc, char** argv) {
  using namespace sagitta::cli;
  // Event buffers come and go thousands of times a second. By default each would be fresh pages from the kernel.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // NOLINT(concurrency-mt-unsafe): there is one thread yet
  mallopt(M_TRIM_THRESHOLD, 64 << 20);  // NOLINT(concurrency-mt-unsafe)
  const std::string version =
      fmt::format("sagitta {} (vectors: {}, CUDA: {})", SAGITTA_VERSION, sagitta::cpu::vector_targets().front().name,
                  sagitta::cuda::toolkit_version());
  return run_program({argv, static_cast<std::size_t>(argc)}, version, [](const Command& program) {
    for (const auto add : {add_find, add_launch, add_serve, add_feed, add_status, add_stop, add_keygen, add_simulate,
                           add_score, add_detector})
      add(program);
  });
}
