// Compares a GPU with the CPU, bit for bit, and times it. It needs nothing on the machine but the driver.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <thread>

#include "common/system/memory.hpp"
#include "io/csv/event_files.hpp"
#include "io/csv/hits_file.hpp"
#include "io/toml/detector_file.hpp"
#include "tests/benchmark/plain_transform.hpp"
#include "tests/gpu_check/plain_gpu_transform.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"
#include "tracking/backends/cuda/gpus.hpp"

namespace sagitta::testing {
namespace {

using Plan = std::shared_ptr<const tracking::Plan>;

struct Options {
  std::vector<std::filesystem::path> inputs;
  std::vector<std::string> samples;
  std::string detector = "trackml";
  double seconds = 1;
  double scale = 1;
  int threads = std::clamp(static_cast<int>(std::thread::hardware_concurrency()) * 3 / 4, 1, 12);
  std::size_t profiled_events = 0;
};

/// Wall time of a call in ms, once buffers have grown.
template <class Call>
double time_ms(double seconds, Call call) {
  call();
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  int calls = 0;
  for (; calls == 0 || elapsed.count() < seconds; ++calls) {
    call();
    elapsed = std::chrono::steady_clock::now() - start;
  }
  return 1e3 * elapsed.count() / calls;
}

/// All times include the copies, the vertices and the trigger.
void print_speeds(tracking::Device& gpu, const Plan& plan, std::span<const HitColumns> events, double seconds) {
  std::vector<HitColumns> batch;
  const auto run_batch = [&] {
    batch.clear();
    for (std::size_t hits = 0; hits < gpu.batch_hits(); hits += batch.back().size() + 1)
      batch.push_back(events[batch.size() % events.size()]);
    gpu.reconstruct(plan, batch);
  };
  time_ms(seconds / 2, run_batch);  // the batch's size settles
  const auto rate_of = [&](auto call) { return 1e3 * static_cast<double>(batch.size()) / time_ms(seconds, call); };
  const double rate = rate_of([&] { gpu.reconstruct(plan, batch); });
  PlainGpuTransform baseline;
  const double plain_rate = events.front().are_cells ? NAN : rate_of([&] { baseline.count_peaks(batch); });
  const double latency = time_ms(seconds, [&] { gpu.reconstruct(plan, events.first(1)); });
  cpu::CpuDevice core;
  const double core_rate =
      1e3 * static_cast<double>(events.size()) / time_ms(seconds, [&] { core.reconstruct(plan, events); });
  fmt::print("{:>11.3f}{:>11.0f}{:>7}{:>11.0f}{:>7.1f}{:>10.0f}", latency, rate, batch.size(), plain_rate,
             rate / plain_rate, core_rate);
}

bool check(tracking::Device& gpu, const std::string& name, const Plan& plan, const std::vector<SharedHits>& events,
           const Options& options) {
  std::vector<HitColumns> batch(options.profiled_events > 0 ? options.profiled_events : events.size());
  for (std::size_t event = 0; event < batch.size(); ++event) batch[event] = events[event % events.size()];
  if (options.profiled_events > 0) return gpu.reconstruct(plan, batch).size() == batch.size();
  const auto expected = cpu::CpuDevice().reconstruct(plan, batch);
  const bool agrees = std::ranges::equal(gpu.reconstruct(plan, batch), expected,
                                         [](const Outcome& a, const Outcome& b) { return identical(a, b); });
  const auto* first = std::get_if<Reconstruction>(&expected.front());
  fmt::print("{:<22}{:>8}{:>7}  {}", name, events.front().size(), first != nullptr ? first->tracks.size() : 0,
             agrees ? "identical" : "DIFFERENT");
  if (first == nullptr) fmt::print("  {}", std::get<EventError>(expected.front()).what());
  if (first != nullptr && options.seconds > 0) print_speeds(gpu, plan, batch, options.seconds);
  fmt::print("\n");
  return agrees && first != nullptr;
}

/// A baseline that did less than the transform would flatter the ratio.
bool check_baseline() {
  const Hits hits = simulation::simulate(detector_named("toy-2d"), {.tracks = 300}, 1).hits;
  const int found = PlainGpuTransform().count_peaks(std::array{hits.columns()}).front();
  const auto expected = static_cast<int>(count_plain_peaks(hits.columns()));
  fmt::print("The plain transform counts {} peaks on the GPU and {} on the CPU\n", found, expected);
  return std::abs(found - expected) <= expected / 20;
}

bool check_gpu(tracking::Device& gpu, const Options& options) {
  fmt::print("{} with {} host threads, against {}\n", gpu.name(), options.threads, cpu::CpuDevice().name());
  gpu.set_threads(options.threads);
  bool agrees = options.profiled_events > 0 || check_baseline();
  fmt::print("{:<22}{:>8}{:>7}  {:<9}{:>11}{:>11}{:>7}{:>11}{:>7}{:>10}\n", "sample", "hits", "tracks", "results",
             "latency ms", "events/s", "batch", "plain GPU", "ratio", "one core");
  for (const Sample& sample : all_samples()) {
    if (!options.samples.empty() && !std::ranges::contains(options.samples, sample.name)) continue;
    const std::vector events{sample.bound(1, options.scale), sample.bound(2, options.scale)};
    agrees =
        check(gpu, sample.name, plan_for(detector_named(sample.detector), sample.search), events, options) && agrees;
  }
  const Plan plan = plan_for(parse_detector({options.detector, load_detector_text(options.detector)}));
  const HitBinder binder(plan->detector());
  for (const EventFile& file : list_events(options.inputs, binder.wanted())) {
    const auto hits = std::make_shared<const Hits>(read_hits(file.path, binder.wanted()));
    agrees = check(gpu, file.name, plan, {binder.bind(hits)}, options) && agrees;
  }
  return agrees;
}

int run_check(int argc, char** argv) {
  Options options;
  CLI::App app("Compares a GPU with the CPU on simulated events and on any that are given, and times it.");
  app.add_option("INPUT", options.inputs, "hits files, or folders of them");
  app.add_option("--detector", options.detector, "the detector of those")->capture_default_str();
  app.add_option("--seconds", options.seconds, "for each timing; 0 only compares")->capture_default_str();
  app.add_option("--scale", options.scale, "the share of the usual tracks to simulate")->check(CLI::Range(0.01, 10.0));
  app.add_option("--threads", options.threads, "for the host's part of each batch")
      ->check(CLI::Range(1, 64))
      ->capture_default_str();
  std::vector<std::string> names{"none"};
  for (const Sample& sample : all_samples()) names.push_back(sample.name);
  app.add_option("--sample", options.samples, "only this simulated sample; may be repeated")
      ->check(CLI::IsMember(names))
      ->allow_extra_args(false);
  app.add_option("--profile", options.profiled_events, "runs one batch of so many events and nothing else, for ncu");
  int only = 0;
  app.add_option("--gpu", only, "the GPU to check")->capture_default_str();
  CLI11_PARSE(app, argc, argv);
  const cuda::Gpus gpus = cuda::find_gpus();
  if (gpus.cards.empty()) throw SettingsError("no GPU: " + gpus.why_none);
  return check_gpu(*cuda::open_gpu(only), options) ? 0 : 1;
}

}  // namespace
}  // namespace sagitta::testing

int main(int argc, char** argv) {
  try {
    sagitta::keep_freed_memory();
    return sagitta::testing::run_check(argc, argv);
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "sagitta-gpu-check: %s\n", error.what());
    return 2;
  }
}
