// Prints each event's number of tracks, and the pT and the hits' ids of the hardest.
//
//   hardest-track DETECTOR here|ENDPOINT FILE...
#include <cmath>
#include <iostream>
#include <sagitta/client.hpp>
#include <sagitta/finder.hpp>

namespace {

void print(const std::vector<sagitta::Result>& results) {
  for (const auto& [hits, outcome] : results) {
    if (const auto* error = std::get_if<sagitta::EventError>(&outcome)) {
      std::cout << "failed: " << error->what() << '\n';
      continue;
    }
    const auto& found = std::get<sagitta::Reconstruction>(outcome);
    std::cout << found.tracks.size() << " tracks";
    if (!found.tracks.empty()) {
      const sagitta::Track& hardest = found.tracks.front();
      std::cout << "; " << 1 / std::abs(hardest.parameters[sagitta::kQOverPt]) << " GeV with hits";
      for (int i = 0; i < hardest.hit_count; ++i) std::cout << ' ' << hits->id_text(hits->id[found.track_hits[i]]);
    }
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw sagitta::SettingsError("usage: hardest-track DETECTOR here|ENDPOINT FILE...");
  const sagitta::Settings settings{.detector = argv[1]};
  const std::string where = argv[2];
  sagitta::Stream stream =
      where == "here" ? sagitta::Finder(settings).stream() : sagitta::Client(settings, {.endpoints = {where}}).stream();

  for (const char* file : std::span(argv + 3, argv + argc)) {
    while (!stream.has_room()) print(stream.collect());
    try {
      stream.submit(sagitta::read_event(file));
    } catch (const sagitta::EventError& error) {
      stream.submit_failure(error);
    }
  }
  while (stream.pending() > 0) print(stream.collect());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
