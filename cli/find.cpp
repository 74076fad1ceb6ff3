#include "cli/commands.hpp"
#include "cli/event_run.hpp"
#include "worker/local_reconstructor.hpp"

namespace sagitta::cli {

namespace {

/// A GPU takes a third of a second to start, in which each core gets through about so many bytes of hits.
bool is_too_little_for_a_gpu(std::span<const EventFile> files, int repeat, int threads) {
  constexpr double kBytesPerCore = 8e6;
  double bytes = 0;
  for (const EventFile& file : files) {
    std::error_code unknown;  // as of a pipe, which then counts as huge
    bytes += static_cast<double>(std::filesystem::file_size(file.path, unknown));
  }
  return bytes * repeat < kBytesPerCore * (threads > 0 ? threads : worker::Cores({}).count());
}

}  // namespace

void add_find(const Command& program) {
  const Command command = program.subcommand("find", "Reconstruct events in this process",
                                             "sagitta find events --detector trackml --out results");
  const auto run = std::make_shared<RunOptions>();
  const auto devices = std::make_shared<DeviceOptions>();
  run->add_to(command);
  devices->add_to(command);
  command.on_run([=] {
    return run_events(*run, [&](const LoadedSettings&, std::shared_ptr<const tracking::Plan> plan,
                                std::span<const EventFile> files, RunReport& report) {
      worker::DeviceKind kind = devices->kind();
      if (kind == worker::DeviceKind::kAuto && is_too_little_for_a_gpu(files, run->repeat, devices->threads)) {
        report.say("no GPU started: the input is small; using the CPU");
        kind = worker::DeviceKind::kCpu;
      }
      auto local =
          std::make_unique<worker::LocalReconstructor>(std::move(plan), kind, devices->threads, devices->event_budget);
      if (!local->remark().empty()) report.say(local->remark());
      return local;
    });
  });
}

}  // namespace sagitta::cli
