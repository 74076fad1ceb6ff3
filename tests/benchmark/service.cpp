#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "client/connection.hpp"
#include "client/feeder.hpp"
#include "common/wire/mpi_world.hpp"
#include "master/master.hpp"
#include "tests/benchmark/sections.hpp"
#include "tests/support/process.hpp"
#include "worker/worker.hpp"

namespace sagitta::testing {
namespace {

using namespace std::chrono_literals;

constexpr const char* kOneProcess = "TCP, with master and worker in one process";

class EmptyDevice : public tracking::Device {
 public:
  [[nodiscard]] std::string name() const override { return "empty"; }
  [[nodiscard]] std::size_t batch_hits() const override { return 0; }

 protected:
  void run(const std::shared_ptr<const tracking::Plan>& /*plan*/, std::span<const HitColumns> events, int /*growth*/,
           const Deliver& deliver) override {
    for (std::size_t event = 0; event < events.size(); ++event) deliver(event, {});
  }
};

/// As a file's reader leaves it.
SharedHits event_of(std::size_t hits) {
  const std::vector<float> ones(hits, 1);
  const HitColumns columns{ones, ones, ones};
  return unpacked(shape_of(columns), packed({columns}));
}

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

/// Returns how many it has done in three seconds and a little.
double feed_for_a_while(Reconstructor& feeder, const std::vector<SharedHits>& events) {
  const auto start = Clock::now();
  std::uint64_t submitted = 0;
  for (std::uint64_t answered = 0; seconds_since(start) < 3 || answered < submitted;
       answered += feeder.collect(100ms).size()) {
    for (const bool goes_on = seconds_since(start) < 3; goes_on && feeder.has_room(); ++submitted)
      feeder.submit(submitted, events[submitted % events.size()]);
  }
  return static_cast<double>(submitted);
}

/// The CPU seconds of a process's main thread, and of its others.
std::array<double, 2> cpu_seconds_of(pid_t pid) {
  std::array<double, 2> seconds{};
  for (const auto& task : std::filesystem::directory_iterator(fmt::format("/proc/{}/task", pid))) {
    double nanoseconds = 0;
    std::ifstream(task.path() / "schedstat") >> nanoseconds;
    seconds[task.path().filename() == std::to_string(pid) ? 0 : 1] += nanoseconds / 1e9;
  }
  return seconds;
}

/// Between events every process falls asleep.
std::vector<double> idle_latencies_ms(Reconstructor& feeder) {
  const auto event = event_of(100);
  std::vector<double> latencies;
  for (int id = 0; id < 200; ++id) {
    std::this_thread::sleep_for(15ms + id * 37us);
    const auto start = Clock::now();
    feeder.submit(id, event);
    while (feeder.collect(100ms).empty()) {
    }
    latencies.push_back(1e3 * seconds_since(start));
  }
  std::ranges::sort(latencies);
  return latencies;
}

void time_size(Reconstructor& feeder, std::size_t hits, const proto::Status& status) {
  // More than a cache holds, as when each event comes from its own file.
  std::vector<SharedHits> events((std::size_t{64} << 20) / (hits * kBytesPerHit));
  for (SharedHits& event : events) event = event_of(hits);
  const auto cpu_seconds = [&] {
    const auto own = cpu_seconds_of(getpid());
    const auto master = cpu_seconds_of(status.pid());
    std::vector seconds{own[0] + own[1], master[0], master[1]};
    if (const pid_t worker = status.workers(0).pid(); worker != status.pid())
      seconds.push_back(cpu_seconds_of(worker)[0]);
    return seconds;
  };
  const auto before = cpu_seconds();
  const auto start = Clock::now();
  const double done = feed_for_a_while(feeder, events);
  const double rate = done / seconds_since(start);
  fmt::print("{:>7}{:>10.0f}{:>7.2f}", hits, rate, rate * static_cast<double>(hits * kBytesPerHit) / 1e9);
  for (std::size_t index = 0; const double after : cpu_seconds())
    fmt::print("{:>9.1f}", 1e6 * (after - before[index++]) / done);
  fmt::print("\n");
}

void time_transport(const std::string& transport) {
  const std::string endpoint = free_endpoint();
  Process service({"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1",
                   "--mca", "mpi_yield_when_idle", "0", "-np", transport == kOneProcess ? "1" : "2",
                   std::filesystem::read_symlink("/proc/self/exe"), "rank", endpoint, transport});
  proto::Request request;
  request.mutable_status();
  const proto::Status status = client::ask(endpoint, {}, request, 30s).status();
  {
    client::FeederConfig config{.endpoints = {endpoint}};
    config.settings.detector_name = "toy";
    const auto feeder = client::open_feeder(config);
    const auto latencies = idle_latencies_ms(*feeder);
    fmt::print("over {}: idle latency {:.3f} ms median, {:.3f} ms at 95%\n", transport, latencies[latencies.size() / 2],
               latencies[latencies.size() * 95 / 100]);
    fmt::print("{:>7}{:>10}{:>7}{:>9}{:>9}{:>9}{:>9}\n", "hits", "events/s", "GB/s", "feeder", "master", "sockets",
               "worker");
    for (const std::size_t hits : {100, 5000, 50'000, 125'000}) time_size(*feeder, hits, status);
  }
  request.mutable_stop();
  client::ask(endpoint, {}, request, 10s);
  service.wait();
}

}  // namespace

int serve_empty_work(const std::string& endpoint, const std::string& transport) {
  spdlog::set_level(spdlog::level::warn);
  MpiWorld world;
  const auto link = world.link(0, 1, world.size());
  const worker::WorkerConfig config{{}, [](int cores) {
                                      return worker::DeviceChoice{std::vector<worker::DeviceOpener>(
                                          cores, {[] { return std::make_unique<EmptyDevice>(); }})};
                                    }};
  if (world.rank() == 0) {
    LocalLinks links;
    const bool is_alone = world.size() == 1;
    const auto own = is_alone ? std::jthread([&] { worker::run_worker(links.worker(), config); }) : std::jthread();
    master::Listener listener({.endpoint = endpoint});
    master::run_master(listener, is_alone ? links.master() : *link, {.shares_memory = !transport.starts_with("TCP")},
                       [](master::Health) { return false; });
  } else {
    worker::run_worker(*link, config);
  }
  world.finish(true);
  return 0;
}

void time_service() {
  fmt::print(
      "\nThe service with empty work: a feeder, the master and one worker on this machine. The last columns are\n"
      "CPU microseconds an event, of the feeder, the master's main and socket threads, and the worker's main one.\n");
  for (const char* transport : {"shared memory", "TCP", kOneProcess}) time_transport(transport);
}

}  // namespace sagitta::testing
