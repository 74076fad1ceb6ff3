#include "cli/commands.hpp"
#include "cli/event_run.hpp"
#include "worker/local_reconstructor.hpp"

namespace sagitta::cli {

void add_find(const Command& program) {
  const Command command = program.subcommand("find", "Reconstruct events in this process",
                                             "sagitta find events --detector trackml --out results");
  const auto run = std::make_shared<RunOptions>();
  const auto devices = std::make_shared<DeviceOptions>();
  run->add_to(command);
  devices->add_to(command);
  command.on_run([=] {
    return run_events(*run, [&](const proto::Settings&, std::shared_ptr<const tracking::Plan> plan, RunReport& report) {
      auto local = std::make_unique<worker::LocalReconstructor>(std::move(plan), devices->kind(), devices->threads);
      if (!local->remark().empty()) report.say(local->remark());
      return local;
    });
  });
}

}  // namespace sagitta::cli
