#include <CLI/CLI.hpp>

#include "common/system/memory.hpp"
#include "tests/benchmark/sections.hpp"

namespace {

int run_benchmark(int argc, char** argv) {
  using namespace sagitta::testing;
  CLI::App app("Measures Sagitta on this machine. Without a section it runs all that need no files.");
  app.add_subcommand("samples", "the whole chain against the plain 2048 x 2048 transform")->callback(time_samples);
  app.add_subcommand("stages", "where the time goes, and the fit's time per track")->callback(time_stages);
  app.add_subcommand("targets", "the whole chain on each vector target of this machine")->callback(time_targets);
  app.add_subcommand("steps", "planning, reading, the trigger, writing, simulating and scoring")->callback(time_steps);
  app.add_subcommand("modules", "modules, strips, cells and times, at two sizes")->callback(time_modules);
  app.add_subcommand("sizes", "time and memory from 100 to 50,000 tracks")->callback(time_sizes);
  app.add_subcommand("trigger", "the displaced-vertex line's acceptance, and the K0S mass")->callback(measure_trigger);
  app.add_subcommand("service", "the master's rate and latency with empty work")->callback(time_service);
  app.add_subcommand("links", "one master and three, on hosts with slow links; it needs root")
      ->callback(time_shaped_links);
  app.add_subcommand("cluster", "the scheduler in a simulation of up to 64 nodes")->callback(simulate_clusters);

  std::vector<std::filesystem::path> inputs;
  std::string detector = "trackml";
  CLI::App* files = app.add_subcommand("files", "your own events, alone and ten overlaid")->callback([&] {
    time_files(inputs, detector);
  });
  files->add_option("INPUT", inputs, "hits files, or folders of them")->required();
  files->add_option("--detector", detector, "their detector")->capture_default_str();

  sagitta::Settings settings;
  int repeat = 1;
  CLI::App* library = app.add_subcommand("library", "one event through the C++ library")->callback([&] {
    time_library(inputs.front(), settings, repeat);
  });
  library->add_option("INPUT", inputs, "a hits file")->required();
  library->add_option("--detector", settings.detector)->required();
  library->add_option("--min-pt", settings.min_pt);
  library->add_flag("--displaced", settings.displaced);
  library->add_option("--repeat", repeat)->check(CLI::PositiveNumber);

  std::vector<std::string> words;
  int status = 0;
  app.add_subcommand("rank")
      ->group("")
      ->callback([&] { status = serve_empty_work(words[0], words[1]); })
      ->add_option("WORDS", words)
      ->expected(2)
      ->required();
  CLI11_PARSE(app, argc, argv);
  if (app.get_subcommands().empty()) {
    for (const auto section : {time_sizes, time_samples, time_modules, time_stages, time_targets, time_steps,
                               measure_trigger, time_service, time_shaped_links, simulate_clusters})
      section();
  }
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    sagitta::keep_freed_memory();
    return run_benchmark(argc, argv);
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "sagitta-benchmark: %s\n", error.what());
    return 1;
  }
}
