#include <fmt/core.h>
#include <unistd.h>

#include "io/csv/hits_file.hpp"
#include "io/result_folder.hpp"
#include "io/toml/menu_file.hpp"
#include "library/finder.hpp"
#include "tests/benchmark/sections.hpp"
#include "tests/benchmark/timing.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"
#include "tracking/trigger/trigger.hpp"
#include "validation/truth_files.hpp"

namespace sagitta::testing {

void time_steps() {
  constexpr double kMs = 100;
  const auto folder = std::filesystem::temp_directory_path() / fmt::format("sagitta-benchmark-{}", getpid());
  std::filesystem::create_directories(folder);
  fmt::print("\nAround the reconstruction, in ms\n{:<18}{:>9}{:>9}{:>9}{:>9}{:>9}{:>9}{:>9}\n", "sample", "plan",
             "read", "trigger", "write", "simulate", "score", "chain");
  for (const Sample& sample : standard_samples()) {
    const Detector detector = detector_named(sample.detector);
    const Menu menu = parse_menu("default", default_menu_text());
    const auto plan = plan_for(detector, sample.search);
    const auto event = sample.simulate(1);
    validation::write_event(folder, "event", event);
    cpu::CpuDevice device;
    const Reconstruction found = device.reconstruct(plan, event.hits.columns());
    const auto assignments = validation::assignments_of(event.hits, found);
    ResultFolder results({.path = folder, .menu = menu}, std::vector{EventFile{"event"}});
    results.begin_run();
    fmt::print("{:<18}{:>9.2f}{:>9.2f}{:>9.3f}{:>9.2f}{:>9.1f}{:>9.1f}{:>9.2f}\n", sample.name,
               fastest_ms(kMs, [&] { plan_for(detector, sample.search); }),
               fastest_ms(kMs, [&] { read_hits(folder / "event-hits.csv"); }),
               fastest_ms(kMs, [&] { tracking::decide(menu, detector, event.hits.columns(), found); }),
               fastest_ms(kMs, [&] { results.write("event", digest_of(event.hits), event.hits.ids(), found); }),
               fastest_ms(kMs, [&] { return sample.simulate(1); }),
               fastest_ms(kMs, [&] { validation::Score().add(event.truth, assignments); }),
               fastest_ms(kMs, [&] { device.reconstruct(plan, event.hits.columns()); }));
  }
  std::filesystem::remove_all(folder);
}

void time_library(const std::filesystem::path& input, const Settings& settings, int repeat) {
  const Finder finder(settings, {Devices::Kind::kCpu, 1});
  const Hits hits = read_event(input);
  (void)finder.find(hits);
  fmt::print("{}\n", fastest_ms(0, [&] {
                       for (int done = 0; done < repeat; ++done) (void)finder.find(hits);
                     }) / repeat);
}

}  // namespace sagitta::testing
