#include <spdlog/spdlog.h>

#include <thread>

#include "cli/commands.hpp"
#include "cli/serve_options.hpp"
#include "cli/supervision.hpp"
#include "common/system/signals.hpp"
#include "common/system/watchdog.hpp"
#include "common/wire/mpi_world.hpp"
#include "common/wire/rank_layout.hpp"
#include "display/page.hpp"
#include "display/scene.hpp"
#include "master/endpoints.hpp"
#include "master/first_master.hpp"
#include "master/master.hpp"
#include "master/monitor/monitor.hpp"
#include "master/peer_user.hpp"
#include "worker/cores.hpp"
#include "worker/worker.hpp"

namespace sagitta::cli {
namespace {

struct Serve : ServeOptions {
  int masters = 1;
  std::string supervisor;
  std::string host;
};

worker::WorkerConfig worker_config(const Serve& options, WorkerShare cores, WorkerShare gpus) {
  const auto choose = [devices = options.devices, gpus](int core_count) {
    return worker::choose_devices(devices.kind(), devices.threads, core_count, gpus);
  };
  return {cores, choose, seconds(options.devices.event_budget), !options.http.empty()};
}

std::unique_ptr<master::Monitor> start_monitor(const master::HttpAddress& address, const master::LocalUsers& users) {
  const auto draw = [](const std::string& title, const Hits& hits, const Reconstruction& found) {
    return display::scene_json(title, hits, display::result_of(hits, found));
  };
  auto monitor = std::make_unique<master::Monitor>(address, users, master::LivePage{display::live_page(), draw});
  spdlog::info("the monitor is at {}", monitor->url());
  if (!address.is_local()) spdlog::warn("the monitor has no keys: whoever can reach it sees names and sampled events");
  return monitor;
}

master::MasterConfig master_config(const Serve& options) {
  return {.shares_memory = !options.no_shared_memory, .takes_samples = !options.http.empty()};
}

struct Exit {
  int status;
  bool all_alive;
};

/// A master's side of its workers.
struct Workers {
  Link& link;
  /// Runs the worker that is in the master's own process, if there is one.
  std::function<void()> run_own = [] {};
};

Workers own_worker(LocalLinks& links, const worker::WorkerConfig& config) {
  return {links.master(), [&links, config] { worker::run_worker(links.worker(), config); }};
}

Exit be_first_master(const Serve& options, const master::MasterConfig& role, const Workers& workers) {
  SupervisionLine line = options.supervisor.empty() ? SupervisionLine() : SupervisionLine::connect(options.supervisor);
  std::optional<master::Listener> listener;
  std::unique_ptr<master::Monitor> monitor;
  try {
    const master::ListenerConfig config = options.listener_config();
    const bool has_keyless_tcp = (!config.keys && config.endpoint.starts_with("tcp://")) || !options.http.empty();
    if (has_keyless_tcp && !master::can_tell_tcp_users()) {
      spdlog::warn(
          "this system does not tell which user holds a TCP connection, so every user of this host counts as the "
          "service's owner there; to keep them out use --listen ipc://PATH or --key, and no --http");
    }
    listener.emplace(config);
    if (!options.http.empty()) monitor = start_monitor(master::HttpAddress::parse(options.http), config.users);
  } catch (const SettingsError& error) {
    spdlog::error("{}", error.what());
    line.say(Word::kCannotStart);
    return {kWrongCall, false};
  }
  const std::jthread worker(workers.run_own);
  bool is_told_to_end = false;
  const auto wants_drain = [&](master::Health health) {
    line.say(health.is_ready ? Word::kServing : Word::kStarting);
    is_told_to_end = !line.receive().empty() || line.has_hung_up() || is_told_to_end;
    // Only a new job brings dead workers back, and `launch` starts one after a drain that nobody asked for.
    return is_told_to_end || stop_requested() || (health.needs_new_start && line.exists());
  };
  std::function<void(master::Overview)> publish;
  if (monitor) publish = [&](master::Overview overview) { monitor->publish(std::move(overview)); };
  const auto [why, all_alive, was_told_to_stop] =
      master::run_master(*listener, workers.link, role, wants_drain, publish);
  listener.reset();  // its last replies leave before anyone is told to end this process
  Exit exit{kSomeFailed, false};
  if (why == master::Ending::kNoWorkers) {
    spdlog::error("the {}last worker is lost", role.masters != nullptr ? "first master's " : "");
    if (was_told_to_stop) line.say(Word::kDrained);
  } else {
    const bool is_drained = why == master::Ending::kDrained;
    if (is_drained) spdlog::info("stopped");
    // A signal to one rank, as from a host that shuts down, is no wish to end the service: `launch` starts it again.
    if (!is_drained || is_told_to_end || was_told_to_stop) line.say(is_drained ? Word::kDrained : Word::kCannotStart);
    exit = {is_drained ? kAllDone : kWrongCall, all_alive};
  }
  const Watchdog bound(std::chrono::seconds(3), "", exit.status);  // a slow visitor must not keep the service
  monitor.reset();
  return exit;
}

Exit be_other_master(const Serve& options, master::MasterConfig role, const master::MasterPlace& place,
                     const Workers& workers) {
  std::optional<master::Listener> listener;
  try {
    master::ListenerConfig config = options.listener_config();
    config.endpoint = master::endpoint_at(place, config.endpoint);
    role.announced = master::announcement_of(place, listener.emplace(config).endpoint());
  } catch (const SettingsError& error) {
    spdlog::error("master {}: {}", role.rank, error.what());
    master::FirstMaster::say_cannot_start(*role.masters);
    return {kWrongCall, false};
  }
  const std::jthread worker(workers.run_own);
  const master::MasterEnding ending =
      master::run_master(*listener, workers.link, role, [](master::Health) { return stop_requested(); });
  if (ending.why == master::Ending::kNoWorkers) spdlog::error("master {} has lost its last worker and ends", role.rank);
  return {ending.why == master::Ending::kDrained ? kAllDone : kSomeFailed, ending.all_alive};
}

int serve_alone(const Serve& options) {
  LocalLinks links;
  return be_first_master(options, master_config(options), own_worker(links, worker_config(options, {}, {}))).status;
}

Exit take_part(const Serve& options, MpiWorld& world) {
  const RankLayout layout{options.masters, world.size() - options.masters};
  const int rank = world.rank();
  const bool has_devices = rank >= layout.masters || layout.workers_of(rank) == 0;
  const WorkerShare cores = world.share_of(has_devices ? worker::Cores::describe_mask() : "");
  const WorkerShare gpus = world.share_of(has_devices ? worker::describe_gpus() : "");
  const worker::WorkerConfig config = worker_config(options, cores, gpus);
  const int hub = rank < layout.masters ? rank : layout.master_of(rank - layout.masters);
  const auto link =
      world.link(hub, layout.masters + layout.first_worker_of(hub), layout.masters + layout.first_worker_of(hub + 1));
  if (rank != hub) {
    const worker::Ending ending = worker::run_worker(*link, config);
    if (ending == worker::Ending::kMasterLost) spdlog::error("worker {} has lost its master and ends", rank);
    return {ending == worker::Ending::kMasterLost ? kSomeFailed : kAllDone, ending == worker::Ending::kAllAlive};
  }
  const auto masters = layout.masters > 1 ? world.link(0, 1, layout.masters) : nullptr;
  master::MasterConfig role = master_config(options);
  role.rank = rank, role.masters = masters.get(), role.service = world.job_id();
  // A worker without a rank of its own is numbered after those that have one.
  LocalLinks links(rank, world.size() + rank - layout.first_worker_of(rank));
  const Workers workers = has_devices ? own_worker(links, config) : Workers{*link};
  if (rank == 0) return be_first_master(options, role, workers);
  master::MasterPlace place{rank, 0, world.is_on_host_of(0), options.host};
  for (int earlier = 0; earlier < rank; ++earlier) place.index_on_host += world.is_on_host_of(earlier) ? 1 : 0;
  return be_other_master(options, role, place, workers);
}

int serve(const Serve& options) {
  catch_stop_signals();
  std::optional<MpiWorld> world;
  if (MpiWorld::is_under_launcher()) world.emplace();
  if ((world ? world->size() : 1) < options.masters)
    throw SettingsError(fmt::format(
        "--masters {} needs mpirun with so many ranks or more; 'sagitta launch' starts them", options.masters));
  if (!world) return serve_alone(options);
  const Exit exit = take_part(options, *world);
  const Watchdog bound(std::chrono::seconds(3), "", exit.status);
  world->finish(exit.all_alive);
  return exit.status;
}

}  // namespace

void add_serve(const Command& program) {
  const Command command =
      program.subcommand("serve", "Be the service: under mpirun a master and workers, alone both in one",
                         "mpirun -np 3 --bind-to none sagitta serve");
  const auto options = std::make_shared<Serve>();
  options->add_to(command);
  command
      .option("--masters", "N", options->masters,
              "under mpirun, so many of the first ranks are masters and divide the workers")
      .within(1, kMostRanks);
  command.option("--host", "NAME", options->host, "").hidden();
  command.option("--supervisor", "PATH", options->supervisor, "").hidden();
  command.on_run([=] {
    options->settle(command);
    return serve(*options);
  });
}

}  // namespace sagitta::cli
