#include "master/statistics.hpp"

#include <algorithm>

namespace sagitta::master {
namespace {

void add_counts(const proto::Histogram& more, proto::Histogram& sum) {
  for (int bin = 0; bin < more.counts_size(); ++bin) sum.set_counts(bin, sum.counts(bin) + more.counts(bin));
  sum.set_sum(sum.sum() + more.sum());
}

void add_streams(const proto::Figures& more, proto::Figures& figures) {
  for (int index = 0; index < more.status().streams_size(); ++index) {
    const proto::StreamStatus& stream = more.status().streams(index);
    const auto known = std::ranges::find(figures.feeders(), more.feeders(index));
    if (more.feeders(index) == 0 || known == figures.feeders().end()) {
      *figures.mutable_status()->add_streams() = stream;
      figures.add_stream_ids(more.stream_ids(index));
      figures.add_feeders(more.feeders(index));
      continue;
    }
    proto::StreamStatus& sum =
        *figures.mutable_status()->mutable_streams(static_cast<int>(known - figures.feeders().begin()));
    sum.set_events_done(sum.events_done() + stream.events_done());
    sum.set_events_waiting(sum.events_waiting() + stream.events_waiting());
    sum.set_shared_memory(sum.shared_memory() || stream.shared_memory());
  }
}

}  // namespace

proto::Figures new_figures() {
  proto::Figures figures;
  proto::Histogram& latency = *figures.mutable_latency();
  latency.set_name("latency_seconds");
  latency.set_title("Time from an event's arrival at the master to its result's");
  for (const int decade : {1, 10, 100, 1000, 10'000, 100'000}) {
    for (const int step : {10, 15, 20, 30, 50, 70}) latency.add_bounds(step * decade / 1e5);  // 0.1 ms to 70 s
  }
  latency.mutable_counts()->Resize(latency.bounds_size() + 1, 0);
  return figures;
}

void count_answer(Clock::duration waited, std::size_t hit_count, const proto::Result& result, proto::Figures& figures) {
  proto::Histogram& latency = *figures.mutable_latency();
  const double seconds = std::chrono::duration<double>(waited).count();
  const auto bin = std::ranges::lower_bound(latency.bounds(), seconds) - latency.bounds().begin();
  ++(*latency.mutable_counts())[static_cast<int>(bin)];
  latency.set_sum(latency.sum() + seconds);
  figures.set_hits(figures.hits() + hit_count);
  figures.set_tracks(figures.tracks() + result.tracks().packed().tracks());
  figures.set_events_accepted(figures.events_accepted() + (result.tracks().fired_lines() != 0 ? 1 : 0));
  proto::Status& status = *figures.mutable_status();
  if (result.has_tracks()) {
    status.set_events_done(status.events_done() + 1);
  } else {
    status.set_events_failed(status.events_failed() + 1);
  }
}

void add(const proto::Histogram& more, proto::Figures& figures) {
  auto& all = *figures.mutable_track_histograms();
  const auto known = std::ranges::find(all, more.name(), &proto::Histogram::name);
  if (known == all.end()) {
    *all.Add() = more;
  } else {
    add_counts(more, *known);
  }
}

void add(const proto::Figures& more, proto::Figures& figures) {
  const proto::Status& part = more.status();
  proto::Status& status = *figures.mutable_status();
  status.set_events_done(status.events_done() + part.events_done());
  status.set_events_failed(status.events_failed() + part.events_failed());
  status.set_events_waiting(status.events_waiting() + part.events_waiting());
  status.set_events_resent(status.events_resent() + part.events_resent());
  status.mutable_masters()->MergeFrom(part.masters());
  status.mutable_workers()->MergeFrom(part.workers());
  for (const auto& [line, count] : part.lines_fired()) (*status.mutable_lines_fired())[line] += count;
  add_streams(more, figures);
  figures.mutable_nodes()->MergeFrom(more.nodes());
  figures.set_events_queued(figures.events_queued() + more.events_queued());
  figures.set_hits(figures.hits() + more.hits());
  figures.set_tracks(figures.tracks() + more.tracks());
  figures.set_events_accepted(figures.events_accepted() + more.events_accepted());
  add_counts(more.latency(), *figures.mutable_latency());
  for (const proto::Histogram& histogram : more.track_histograms()) add(histogram, figures);
}

}  // namespace sagitta::master
