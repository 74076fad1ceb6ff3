#include <spdlog/spdlog.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <thread>

#include "cli/commands.hpp"
#include "cli/mpi_job.hpp"
#include "cli/serve_options.hpp"
#include "cli/supervision.hpp"
#include "common/system/awake_clock.hpp"
#include "common/system/printable.hpp"
#include "common/system/signals.hpp"
#include "master/endpoints.hpp"
#include "master/monitor/http_server.hpp"

namespace sagitta::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kWedged = 4s;                      // the master speaks twenty times a second
constexpr Clock::duration kLongestStartUp = 60s;  // ssh to many hosts, and MPI_Init
constexpr Clock::duration kShortestStartUp = 10s;

struct Launch : ServeOptions {
  int workers = 0;
  std::string hostfile;
  std::string masters = "1";
};

enum class Fate : std::uint8_t { kStopped, kInterrupted, kCannotStart, kNeverServed, kFell };

/// Updates `start_up`, the time that a job gets to start, from how this one did.
Fate watch_one_job(JobShape shape, Clock::duration& start_up) {
  const SupervisionListener listener;
  shape.serve_arguments.push_back("--supervisor=" + listener.path().string());
  MpiJob job(shape, listener.folder());
  SupervisionLine line;
  AwakeClock clock;
  bool has_served = false;
  for (auto last_heard = clock.now(); interrupts() < 2; std::this_thread::sleep_for(20ms)) {
    const bool has_exited = job.has_exited();
    const bool had_started = line.exists();
    if (!had_started) line = listener.accept();
    if (!had_started && line.exists()) {
      // A host that dies just after its trial must not hold up the next start for longer than feeders wait.
      constexpr int kMargin = 4;
      start_up = std::clamp(kMargin * (clock.now() - last_heard), kShortestStartUp, kLongestStartUp);
      last_heard = clock.now();
    }
    const std::string words = line.receive();
    const auto has_said = [&](Word word) { return words.contains(static_cast<char>(word)); };
    if (has_said(Word::kCannotStart) || has_said(Word::kDrained)) {
      job.wait_for_exit(1500ms);
      return has_said(Word::kDrained) ? Fate::kStopped : Fate::kCannotStart;
    }
    has_served = has_served || has_said(Word::kServing);
    if (!words.empty()) last_heard = clock.now();
    if (stop_requested() && !line.exists()) return Fate::kStopped;
    if (stop_requested()) line.say(Word::kPleaseDrain);
    if (line.has_hung_up() || has_exited || clock.now() - last_heard > (line.exists() ? kWedged : start_up)) {
      if (!line.exists()) start_up = std::min(2 * start_up, kLongestStartUp);
      spdlog::error("the master {}", line.has_hung_up() || has_exited ? "has ended" : "does not answer");
      job.wait_for_exit(100ms);  // for its last words
      return has_served ? Fate::kFell : Fate::kNeverServed;
    }
  }
  return Fate::kInterrupted;
}

/// One dead host would keep the whole job from starting.
std::vector<std::string> usable_hosts(const std::vector<std::string>& all) {
  const SupervisionListener scratch;
  std::vector<std::string> usable = MpiJob::reachable(all, scratch.folder());
  for (const std::string& host : all) {
    if (!stop_requested() && !std::ranges::contains(usable, host))
      spdlog::warn("{} cannot be reached or lacks this program, and is left out until the next start", host);
  }
  return usable;
}

JobShape shape_of(const Launch& options, std::vector<std::string> serve_arguments) {
  if (options.workers > 0 && !options.hostfile.empty())
    throw SettingsError("give --workers for this host or --hostfile for several, not both");
  JobShape shape{.serve_arguments = std::move(serve_arguments)};
  if (!options.hostfile.empty()) shape.hosts = read_hostfile(options.hostfile);
  const std::string& masters = options.masters;
  const bool is_per_host = masters == "per-host";
  if (is_per_host) {
    shape.masters = std::max(static_cast<int>(shape.hosts.size()), 1);
  } else if (const auto [end, error] = std::from_chars(masters.data(), masters.data() + masters.size(), shape.masters);
             error != std::errc{} || end != masters.data() + masters.size() || shape.masters < 1 ||
             shape.masters > kMostRanks) {
    throw SettingsError(
        fmt::format("--masters is '{}'; give a number from 1 to {}, or per-host", printable(masters), kMostRanks));
  }
  if (shape.hosts.empty()) shape.local_workers = options.workers > 0 ? options.workers : shape.masters;
  if (const auto workers = shape.local_workers + std::ssize(shape.hosts); workers < shape.masters)
    throw SettingsError(fmt::format("each of {} masters needs a worker, and there are {}", shape.masters, workers));
  // Feeders on this host could not reach a master at another's loopback.
  shape.spreads_masters =
      !shape.hosts.empty() && (is_per_host || (shape.masters > 1 && !master::is_local(options.listen)));
  const auto own = shape.spreads_masters ? std::ranges::find_if(shape.hosts, master::is_this_host) : shape.hosts.end();
  if (own != shape.hosts.end()) {
    shape.own_host = *own;
    std::rotate(shape.hosts.begin(), own, own + 1);
  }
  return shape;
}

int launch(const Launch& options, JobShape shape) {
  options.listener_config().check();
  if (!options.http.empty()) master::HttpAddress::parse(options.http);
  const std::vector<std::string> all_hosts = shape.hosts;
  catch_stop_signals(false);
  // A job that has never worked is set up wrongly. One that has is started again for as long as it takes.
  bool has_ever_served = false;
  const bool is_in_slurm = secure_getenv("SLURM_JOB_ID") != nullptr;
  Clock::duration start_up = kLongestStartUp;
  for (auto pause = 0ms;;) {
    // Slurm vouches for the nodes of its job: at first they need no trial, and they are never all gone.
    if (!all_hosts.empty() && (has_ever_served || !is_in_slurm)) shape.hosts = usable_hosts(all_hosts);
    if (is_in_slurm && shape.hosts.empty()) shape.hosts = all_hosts;
    const bool has_workers = shape.local_workers > 0 || !shape.hosts.empty();
    const Fate fate = has_workers && !stop_requested() ? watch_one_job(shape, start_up) : Fate::kNeverServed;
    if (fate == Fate::kInterrupted) return 128 + SIGINT;
    if (fate == Fate::kStopped || stop_requested()) return kAllDone;
    has_ever_served = has_ever_served || fate == Fate::kFell;
    if (!has_ever_served) throw SettingsError("the service could not start; the cause is above");
    pause = fate == Fate::kFell ? 0ms : std::min<std::chrono::milliseconds>(2 * pause + 250ms, 10s);
    spdlog::warn("starting the service again");
    for (auto slept = 0ms; slept < pause && !stop_requested(); slept += 50ms) std::this_thread::sleep_for(50ms);
  }
}

}  // namespace

void add_launch(const Command& program) {
  const Command command =
      program.subcommand("launch", "Start the service under mpirun and keep it alive", "sagitta launch --workers 2");
  const auto options = std::make_shared<Launch>();
  command
      .option("--workers", "N", options->workers,
              "workers on this host, which divide its cores (default: one for each master)")
      .within(1, kMostRanks);
  command.option("--hostfile", "FILE", options->hostfile,
                 "hosts, one a line, that each get a worker; the first master stays here");
  command.option("--masters", "N|per-host", options->masters,
                 "masters behind the one endpoint, which divide the workers");
  options->add_to(command);
  command.on_run([=] {
    options->settle(command);
    // The file's values go on as options, since other hosts may not have the file.
    return launch(*options,
                  shape_of(*options, command.given_except({"--workers", "--hostfile", "--masters", "--config"})));
  });
}

}  // namespace sagitta::cli
