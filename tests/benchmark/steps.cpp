#include <fmt/core.h>
#include <unistd.h>

#include "analysis/truth_files.hpp"
#include "common/files/hits_file.hpp"
#include "common/files/menu_file.hpp"
#include "common/files/result_folder.hpp"
#include "library/finder.hpp"
#include "tests/benchmark/sections.hpp"
#include "tests/benchmark/timing.hpp"
#include "tests/support/samples.hpp"
#include "worker/cpu/cpu_device.hpp"
#include "worker/tracking/trigger.hpp"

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
    analysis::write_event(folder, "event", event);
    cpu::CpuDevice device;
    const Reconstruction found = device.reconstruct(plan, event.hits.columns());
    const auto assignments = analysis::assignments_of(event.hits, found);
    ResultFolder results({.path = folder, .menu = menu}, std::vector{EventFile{"event"}});
    results.begin_run();
    fmt::print("{:<18}{:>9.2f}{:>9.2f}{:>9.3f}{:>9.2f}{:>9.1f}{:>9.1f}{:>9.2f}\n", sample.name,
               fastest_ms(kMs, [&] { plan_for(detector, sample.search); }),
               fastest_ms(kMs, [&] { read_hits(folder / "event-hits.csv"); }),
               fastest_ms(kMs, [&] { tracking::decide(menu, detector, event.hits.columns(), found); }),
               fastest_ms(kMs, [&] { results.write("event", digest_of(event.hits), event.hits, found); }),
               fastest_ms(kMs, [&] { return sample.simulate(1); }),
               fastest_ms(kMs, [&] { analysis::Score().add(event.truth, assignments); }),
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
