// Compares each GPU with the CPU, bit for bit, and times it. It needs nothing on the machine but the driver.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <chrono>

#include "common/files/detector_file.hpp"
#include "common/files/event_files.hpp"
#include "common/files/hits_file.hpp"
#include "tests/support/samples.hpp"
#include "worker/cpu/cpu_device.hpp"
#include "worker/cuda/gpus.hpp"

namespace sagitta::testing {
namespace {

using Plan = std::shared_ptr<const tracking::Plan>;

/// Wall time of a call in ms, copies included, once buffers have grown.
double time_ms(tracking::Device& device, const Plan& plan, std::span<const HitColumns> events, double seconds) {
  device.reconstruct(plan, events);
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  int calls = 0;
  for (; elapsed.count() < seconds; ++calls) {
    device.reconstruct(plan, events);
    elapsed = std::chrono::steady_clock::now() - start;
  }
  return 1e3 * elapsed.count() / calls;
}

bool check(tracking::Device& gpu, const std::string& name, const Plan& plan, const std::vector<Hits>& events,
           double seconds) {
  std::vector<HitColumns> batch(events.size());
  std::ranges::transform(events, batch.begin(), &Hits::columns);
  cpu::CpuDevice core;
  const auto expected = core.reconstruct(plan, batch);
  const bool agrees = std::ranges::equal(gpu.reconstruct(plan, batch), expected,
                                         [](const Outcome& a, const Outcome& b) { return identical(a, b); });
  const auto* first = std::get_if<Reconstruction>(&expected.front());
  fmt::print("{:<16}{:>8} hits {:>6} tracks  {}", name, events.front().size(),
             first != nullptr ? first->tracks.size() : 0, agrees ? "identical" : "DIFFERENT");
  if (first == nullptr) fmt::print("  {}", std::get<EventError>(expected.front()).what());
  if (seconds > 0) {
    const double core_ms = time_ms(core, plan, batch, seconds) / static_cast<double>(batch.size());
    const double alone_ms = time_ms(gpu, plan, std::span(batch).first(1), seconds);
    while (batch.size() * (events.front().size() + 100) < gpu.batch_hits())
      batch.push_back(events[batch.size() % events.size()].columns());
    const double rate = 1e3 * static_cast<double>(batch.size()) / time_ms(gpu, plan, batch, seconds);
    fmt::print("  latency {:8.3f} ms  {:9.0f} events/s in batches of {:<5} one core {:7.0f} events/s", alone_ms, rate,
               batch.size(), 1e3 / core_ms);
  }
  fmt::print("\n");
  return agrees && first != nullptr;
}

struct Options {
  std::vector<std::filesystem::path> inputs;
  std::string detector = "trackml";
  double seconds = 1;
  double scale = 1;
};

bool check_gpu(tracking::Device& gpu, const Options& options) {
  fmt::print("{} against {}\n", gpu.name(), cpu::CpuDevice().name());
  bool agrees = true;
  for (const Sample& sample : standard_samples()) {
    const std::vector events{sample.simulate(1, options.scale).hits, sample.simulate(2, options.scale).hits};
    agrees =
        check(gpu, sample.name, plan_for(detector_named(sample.detector), sample.search), events, options.seconds) &&
        agrees;
  }
  const Plan plan = plan_for(parse_detector({options.detector, load_detector_text(options.detector)}));
  for (const EventFile& file : list_events(options.inputs))
    agrees = check(gpu, file.name, plan, {read_hits(file.path)}, options.seconds) && agrees;
  return agrees;
}

int run_check(int argc, char** argv) {
  Options options;
  CLI::App app("Compares each GPU with the CPU on simulated events and on any that are given, and times it.");
  app.add_option("INPUT", options.inputs, "hits files, or folders of them");
  app.add_option("--detector", options.detector, "the detector of those")->capture_default_str();
  app.add_option("--seconds", options.seconds, "for each timing; 0 only compares")->capture_default_str();
  app.add_option("--scale", options.scale, "the share of the usual tracks to simulate")->check(CLI::Range(0.01, 10.0));
  CLI11_PARSE(app, argc, argv);
  const cuda::Gpus gpus = cuda::find_gpus();
  if (gpus.count == 0) throw SettingsError("no GPU: " + gpus.why_none);
  bool agrees = true;
  for (int index = 0; index < gpus.count; ++index) agrees = check_gpu(*cuda::open_gpu(index), options) && agrees;
  return agrees ? 0 : 1;
}

}  // namespace
}  // namespace sagitta::testing

int main(int argc, char** argv) {
  try {
    return sagitta::testing::run_check(argc, argv);
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "sagitta-gpu-check: %s\n", error.what());
    return 2;
  }
}
