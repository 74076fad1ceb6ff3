#include "master/statistics.hpp"

#include <algorithm>

namespace sagitta::master {

Statistics::Statistics() {
  latency.set_name("latency_seconds");
  latency.set_title("Time from an event's arrival at the master to its result's");
  for (const int decade : {1, 10, 100, 1000, 10'000, 100'000}) {
    for (const int step : {10, 15, 20, 30, 50, 70}) latency.add_bounds(step * decade / 1e5);  // 0.1 ms to 70 s
  }
  latency.mutable_counts()->Resize(latency.bounds_size() + 1, 0);
}

void Statistics::note_answer(Clock::duration waited, std::size_t hit_count, const proto::Result& result) {
  const double seconds = std::chrono::duration<double>(waited).count();
  const auto bin = std::ranges::lower_bound(latency.bounds(), seconds) - latency.bounds().begin();
  ++(*latency.mutable_counts())[static_cast<int>(bin)];
  latency.set_sum(latency.sum() + seconds);
  hits += hit_count;
  tracks += result.tracks().chi2_size();
  events_accepted += result.tracks().fired_lines() != 0 ? 1 : 0;
}

void Statistics::merge(const proto::Histogram& more) {
  const auto known = std::ranges::find(track_histograms, more.name(), &proto::Histogram::name);
  if (known == track_histograms.end()) {
    track_histograms.push_back(more);
    return;
  }
  for (int bin = 0; bin < known->counts_size(); ++bin) known->set_counts(bin, known->counts(bin) + more.counts(bin));
  known->set_sum(known->sum() + more.sum());
}

}  // namespace sagitta::master
