#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <cmath>

#include "io/csv/event_files.hpp"
#include "io/csv/hits_file.hpp"
#include "io/toml/detector_file.hpp"
#include "tests/benchmark/plain_transform.hpp"
#include "tests/benchmark/sections.hpp"
#include "tests/benchmark/timing.hpp"
#include "tests/support/process.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::testing {
namespace {

using Plan = std::shared_ptr<const tracking::Plan>;

/// The mean over the events of the fastest of the sweeps in half a second. Several events keep the branch predictor
/// from learning one.
template <class Work>
double ms_per_event(const std::vector<Hits>& events, Work work) {
  return fastest_ms(500,
                    [&] {
                      for (const Hits& hits : events) work(hits.columns());
                    }) /
         static_cast<double>(events.size());
}

double chain_ms(cpu::CpuDevice& device, const Plan& plan, const std::vector<Hits>& events) {
  device.reconstruct(plan, events.front().columns());
  return ms_per_event(events, [&](HitColumns hits) { return device.reconstruct(plan, hits); });
}

void print_heading(const char* title) {
  fmt::print("\n{} ({})\n{:<18}{:>9}{:>12}{:>10}{:>14}{:>10}{:>8}{:>8}{:>12}{:>8}\n", title, cpu::CpuDevice().name(),
             "sample", "hits", "1 thread ms", "MB", "2 threads ms", "plain ms", "ratio", "tracks", "efficiency",
             "fakes");
}

void print_row(const std::string& name, const Plan& plan, const std::vector<Hits>& events,
               const std::vector<Truth>& truths = {}) {
  malloc_trim(0);
  const double memory_before = megabytes_of(getpid(), "VmRSS");
  cpu::CpuDevice device;
  const double alone = chain_ms(device, plan, events);
  const double memory = megabytes_of(getpid(), "VmRSS") - memory_before;
  device.set_threads(2);
  const double shared = chain_ms(device, plan, events);
  const double plain = ms_per_event(events, count_plain_peaks);
  fmt::print("{:<18}{:>9}{:>12.3f}{:>10.1f}{:>14.3f}{:>10.1f}{:>8.1f}{:>8}", name, events.front().size(), alone, memory,
             shared, plain, plain / alone, device.reconstruct(plan, events.front().columns()).tracks.size());
  validation::Score score;
  for (std::size_t event = 0; event < truths.size(); ++event) {
    score.add(truths[event],
              validation::assignments_of(events[event], device.reconstruct(plan, events[event].columns())));
  }
  fmt::print("{}\n", truths.empty() ? ""
                                    : fmt::format("{:>11.2f}%{:>7.2f}%", 100 * score.efficiency.value(),
                                                  100 * score.fakes.value()));
}

void print_sample(const Sample& sample) {
  std::vector<Hits> events;
  std::vector<Truth> truths;
  for (std::size_t hits = 0; hits < 200'000;) {
    auto event = sample.simulate(events.size());
    hits += event.hits.size();
    events.push_back(std::move(event.hits));
    truths.push_back(std::move(event.truth));
  }
  print_row(sample.name, plan_for(detector_named(sample.detector), sample.search), events, truths);
}

/// Each copy is turned, so that no two coincide.
Hits overlaid(const std::vector<Hits>& events, int copies) {
  Hits all;
  for (int copy = 0; copy < copies; ++copy) {
    const Hits& hits = events[copy % events.size()];
    const float cosine = std::cos(static_cast<float>(copy));
    const float sine = std::sin(static_cast<float>(copy));
    for (std::size_t hit = 0; hit < hits.size(); ++hit)
      all.add(0, cosine * hits.x[hit] - sine * hits.y[hit], sine * hits.x[hit] + cosine * hits.y[hit], hits.z[hit]);
  }
  return all;
}

}  // namespace

void time_samples() {
  print_heading("Simulated samples");
  for (const Sample& sample : standard_samples()) print_sample(sample);
}

void time_sizes() {
  print_heading("Tracks in the toy detector");
  for (const int tracks : {100, 500, 1000, 5000, 10'000, 20'000, 50'000})
    print_sample({std::to_string(tracks), "toy", {.tracks = tracks}});
}

void time_files(const std::vector<std::filesystem::path>& inputs, const std::string& detector) {
  const Plan plan = plan_for(parse_detector({detector, load_detector_text(detector)}));
  std::vector<Hits> events;
  print_heading("Files");
  for (const EventFile& file : list_events(inputs))
    print_row(file.name, plan, {events.emplace_back(read_hits(file.path))});
  print_row("ten overlaid", plan, {overlaid(events, 10)});
}

void time_targets() {
  fmt::print("\nEach vector target, in ms\n{:<18}", "sample");
  for (const cpu::VectorTarget& target : cpu::vector_targets()) fmt::print("{:>10}", target.name);
  for (const Sample& sample : standard_samples()) {
    fmt::print("\n{:<18}", sample.name);
    const Plan plan = plan_for(detector_named(sample.detector), sample.search);
    for (const cpu::VectorTarget& target : cpu::vector_targets()) {
      cpu::CpuDevice device(target);
      fmt::print("{:>10.3f}", chain_ms(device, plan, {sample.simulate(1).hits, sample.simulate(2).hits}));
    }
  }
  fmt::print("\n");
}

void time_stages() {
  constexpr int kCalls = 20;
  for (const Sample& sample : standard_samples()) {
    const Plan plan = plan_for(detector_named(sample.detector), sample.search);
    const Hits hits = sample.simulate(1).hits;
    cpu::CpuDevice device;
    device.reconstruct(plan, hits.columns());
    cpu::StageProfile profile;
    device.set_profile(&profile);
    double rest = fastest_ms(0, [&] {
      for (int call = 0; call < kCalls; ++call) device.reconstruct(plan, hits.columns());
    });
    fmt::print("\nStages of {}\n", sample.name);
    for (const auto& [stage, seconds, items] : profile.rows()) {
      rest -= 1e3 * seconds;
      if (items > 0)
        fmt::print("{:<18}{:>9.3f} ms{:>10.0f} items{:>9.1f} ns each\n", stage, 1e3 * seconds / kCalls, items / kCalls,
                   1e9 * seconds / items);
    }
    fmt::print("{:<18}{:>9.3f} ms: checking and copying hits, ordering tracks, vertices\n", "the rest", rest / kCalls);
  }
}

}  // namespace sagitta::testing
