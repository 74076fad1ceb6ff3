#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>

#include "client/connection.hpp"
#include "client/feeder.hpp"
#include "common/wire/mpi_link.hpp"
#include "master/master.hpp"
#include "tests/benchmark/sections.hpp"
#include "tests/support/process.hpp"
#include "worker/worker.hpp"

namespace sagitta::testing {
namespace {

using namespace std::chrono_literals;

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

std::shared_ptr<const Hits> event_of(std::size_t hits) {
  const std::vector<float> ones(hits, 1);
  return std::make_shared<const Hits>(Hits{std::vector<std::int64_t>(hits), ones, ones, ones});
}

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

double events_per_second(Reconstructor& feeder, std::size_t hits) {
  const auto event = event_of(hits);
  const auto start = Clock::now();
  std::uint64_t submitted = 0;
  for (std::uint64_t answered = 0; seconds_since(start) < 3 || answered < submitted;
       answered += feeder.collect(100ms).size()) {
    for (const bool goes_on = seconds_since(start) < 3; goes_on && feeder.has_room();)
      feeder.submit(submitted++, {event->columns(), event});
  }
  return static_cast<double>(submitted) / seconds_since(start);
}

/// Between events the ranks fall back to their slowest polling.
std::vector<double> idle_latencies_ms(Reconstructor& feeder) {
  const auto event = event_of(100);
  std::vector<double> latencies;
  for (int id = 0; id < 200; ++id) {
    std::this_thread::sleep_for(15ms + id * 37us);
    const auto start = Clock::now();
    feeder.submit(id, {event->columns(), event});
    while (feeder.collect(100ms).empty()) {
    }
    latencies.push_back(1e3 * seconds_since(start));
  }
  std::ranges::sort(latencies);
  return latencies;
}

}  // namespace

int serve_empty_work(const std::string& endpoint) {
  spdlog::set_level(spdlog::level::warn);
  MpiLink link;
  if (link.rank() == 0) {
    master::Listener listener({.endpoint = endpoint});
    master::run_master(listener, link, [](master::Health) { return false; });
  } else {
    worker::run_worker(link, {{}, [](int cores) {
                                return worker::DeviceChoice{std::vector<worker::DeviceOpener>(
                                    cores, {[] { return std::make_unique<EmptyDevice>(); }})};
                              }});
  }
  link.finish(true);
  return 0;
}

void time_service() {
  const std::string endpoint = free_endpoint();
  Process service({"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca",
                   "mpi_yield_when_idle", "0", "-np", "2", std::filesystem::read_symlink("/proc/self/exe"), "rank",
                   endpoint});
  {
    client::FeederConfig config{.endpoints = {endpoint}};
    config.settings.detector_name = "toy";
    const auto connected = client::open_feeder(config);
    Reconstructor& feeder = *connected;
    const auto latencies = idle_latencies_ms(feeder);
    fmt::print("\nThe service with empty work: a feeder, the master and one worker on this machine\n");
    fmt::print("idle latency {:.3f} ms median, {:.3f} ms at 95%\n", latencies[latencies.size() / 2],
               latencies[latencies.size() * 95 / 100]);
    for (const std::size_t hits : {100, 5000, 50'000, 125'000}) {
      const double rate = events_per_second(feeder, hits);
      fmt::print("{:>7} hits{:>10.0f} events/s{:>8.2f} GB/s\n", hits, rate,
                 rate * static_cast<double>(hits * kBytesPerHit) / 1e9);
    }
  }
  proto::Request stop;
  stop.mutable_stop();
  client::ask(endpoint, {}, stop, 10s);
  service.wait();
}

}  // namespace sagitta::testing
