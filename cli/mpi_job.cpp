#include "cli/mpi_job.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <memory>
#include <ranges>
#include <sstream>
#include <thread>
#include <utility>

#include "common/event/errors.hpp"
#include "common/system/awake_clock.hpp"
#include "common/system/signals.hpp"
#include "common/wire/mpi_world.hpp"
#include "common/wire/rank_layout.hpp"

namespace sagitta::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

std::string this_program() { return fs::read_symlink("/proc/self/exe"); }

Words command_line(const JobShape& shape, const fs::path& scratch) {
  // The master sleeps most of the time and needs no slot or core of its own; workers bind their own threads.
  Words words{"mpirun", "--oversubscribe", "--bind-to", "none"};
  const auto add = [&](const Words& more) { words.append_range(more); };
  if (geteuid() == 0) add({"--allow-run-as-root"});
  // Without these one dead rank, or one lost host, ends all the others.
  if (MpiWorld::library_major() >= 5) {
    add({"--with-ft", "ulfm"});
  } else {
    add({"--enable-recovery", "--mca", "plm_rsh_no_tree_spawn", "1", "--mca", "routed", "direct"});
    if (shape.hosts.empty())
      add({"--mca", "orte_tmpdir_base", scratch.string(), "--mca", "btl_vader_backing_directory", scratch.string()});
  }
  // Ranks poll at their own pace; yielding inside each poll would only add system calls.
  add({"--mca", "mpi_yield_when_idle", "0"});
  // On one host, looking for network hardware only slows the start.
  if (shape.hosts.empty() && secure_getenv("OMPI_MCA_pml") == nullptr) add({"--mca", "pml", "ob1"});

  const int workers = shape.local_workers + static_cast<int>(shape.hosts.size());
  const RankLayout layout{std::min(shape.masters, workers), workers};
  const auto add_ranks = [&](const Words& placement) {
    add(placement);
    // Over ssh it would be lost, and workers would take every card. Slurm sets it on each host itself.
    if (secure_getenv("CUDA_VISIBLE_DEVICES") != nullptr && secure_getenv("SLURM_JOB_ID") == nullptr)
      add({"-x", "CUDA_VISIBLE_DEVICES"});
    add({this_program(), "serve", "--masters", std::to_string(layout.masters)});
    add(shape.serve_arguments);
  };
  const int masters_here = shape.spreads_masters ? 1 : layout.masters;
  add_ranks({"-np", std::to_string(masters_here + shape.local_workers), "--host", "localhost"});
  for (int master = masters_here; master < layout.masters; ++master) {
    const std::string& host = shape.hosts[layout.first_worker_of(master)];
    add_ranks({":", "-np", "1", "--host", host});
    add({"--host=" + host});
  }
  // A master that is alone with its worker ends with it anyway, and in one process nothing is copied between them.
  std::size_t worker_ranks = shape.hosts.size();
  if (shape.spreads_masters && layout.masters == workers) worker_ranks = shape.hosts.front() == shape.own_host ? 0 : 1;
  for (const std::string& host : shape.hosts | std::views::take(worker_ranks))
    add_ranks({":", "-np", "1", "--host", host});
  return words;
}

/// This process's own children, among them the orphans of its job.
std::vector<pid_t> children() {
  std::vector<pid_t> found;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    std::string stat;
    std::getline(std::ifstream(entry.path() / "stat"), stat, '\0');
    pid_t pid = 0;
    pid_t parent = 0;
    char state = 0;
    std::istringstream(stat) >> pid;
    std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent;
    if (pid > 0 && parent == getpid()) found.push_back(pid);
  }
  return found;
}

}  // namespace

std::vector<std::string> read_hostfile(const fs::path& path) {
  std::ifstream file(path);
  Words hosts;
  for (std::string line; std::getline(file, line);) {
    std::string host;
    std::istringstream(line.substr(0, line.find('#'))) >> host;
    if (!host.empty() && !std::ranges::contains(hosts, host)) hosts.push_back(host);
  }
  if (hosts.empty()) throw SettingsError(fmt::format("{}: it cannot be read or names no host", path.string()));
  return hosts;
}

Words MpiJob::reachable(const Words& hosts, const fs::path& scratch) {
  using namespace std::chrono_literals;
  constexpr std::size_t kAtOnce = 64;  // each mpirun takes some 20 MB and a tenth of a second of a core
  constexpr Clock::duration kUsualWait = 4s;
  constexpr Clock::duration kWaitForAny = 15s;
  Words found;
  for (std::size_t first = 0; first < hosts.size() && !stop_requested(); first += kAtOnce) {
    std::vector<std::unique_ptr<MpiJob>> trials;
    for (std::size_t host = first; host < std::min(first + kAtOnce, hosts.size()); ++host) {
      // Each mpirun makes and removes a folder of the same name in TMPDIR.
      const fs::path folder = scratch / std::to_string(host);
      fs::create_directory(folder);
      trials.emplace_back(new MpiJob(Words{"mpirun", "--allow-run-as-root", "--bind-to", "none", "-np", "1", "--host",
                                           hosts[host], "test", "-x", this_program()},
                                     {"TMPDIR=" + folder.string()}));
    }
    const auto has_ended = [](const auto& trial) { return trial->has_exited(); };
    const auto has_worked = [](const auto& trial) { return trial->has_exited() && trial->status_ == 0; };
    // Where logging in is slow, or this host is busy, the others get twice as long as the latest answer took.
    AwakeClock clock;
    const auto began = clock.now();
    std::ptrdiff_t answers = 0;
    for (auto timeout = kWaitForAny;
         clock.now() - began < timeout && !std::ranges::all_of(trials, has_ended) && !stop_requested();
         std::this_thread::sleep_for(10ms)) {
      if (const auto count = std::ranges::count_if(trials, has_worked); count > std::exchange(answers, count))
        timeout = std::clamp(2 * (clock.now() - began), kUsualWait, kWaitForAny);
    }
    for (std::size_t index = 0; index < trials.size(); ++index) {
      if (has_worked(trials[index])) found.push_back(hosts[first + index]);
    }
  }
  return found;
}

MpiJob::MpiJob(const JobShape& shape, const fs::path& scratch) : MpiJob(command_line(shape, scratch), Words{}) {}

MpiJob::MpiJob(Words words, Words variables) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // ranks that outlive mpirun become this process's children
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  std::vector<char*> environment(variables.size());
  std::ranges::transform(variables, environment.begin(), [](std::string& variable) { return variable.data(); });
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view name(*inherited, std::strcspn(*inherited, "=") + 1);
    if (std::ranges::none_of(variables, [&](const std::string& own) { return own.starts_with(name); }))
      environment.push_back(*inherited);
  }
  environment.push_back(nullptr);
  // In a session of its own the job does not get the terminal's Ctrl-C, on which mpirun would kill it undrained.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  const int error = posix_spawnp(&mpirun_, "mpirun", &actions, &attributes, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    throw SettingsError(
        fmt::format("cannot start mpirun: {}; it is in Debian's openmpi-bin", std::generic_category().message(error)));
}

MpiJob::~MpiJob() {
  // Killing a parent makes its children this process's, so this goes on until there are none.
  for (auto left = children(); !left.empty(); left = children()) {
    for (const pid_t child : left) kill(child, SIGKILL);
    for (const pid_t child : left) waitpid(child, nullptr, 0);
  }
}

bool MpiJob::has_exited() {
  if (mpirun_ != 0 && waitpid(mpirun_, &status_, WNOHANG) == mpirun_) mpirun_ = 0;
  return mpirun_ == 0;
}

void MpiJob::wait_for_exit(std::chrono::milliseconds timeout) {
  const auto deadline = Clock::now() + timeout;
  while (!has_exited() && Clock::now() < deadline && interrupts() < 2)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

}  // namespace sagitta::cli
