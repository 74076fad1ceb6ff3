#include "master/monitor/metrics.hpp"

#include <prometheus/text_serializer.h>

#include <limits>
#include <map>

#include "common/system/printable.hpp"
#include "master/device_time.hpp"

namespace sagitta::master {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

class Families {
 public:
  template <class Number>
  void counter(const std::string& name, const std::string& help, Number value, const Labels& labels = {}) {
    add(name + "_total", help, MetricType::Counter, labels).counter.value = static_cast<double>(value);
  }

  template <class Number>
  void gauge(const std::string& name, const std::string& help, Number value, const Labels& labels = {}) {
    add(name, help, MetricType::Gauge, labels).gauge.value = static_cast<double>(value);
  }

  void histogram(const proto::Histogram& counted) {
    auto& made = add(counted.name(), counted.title(), MetricType::Histogram, {}).histogram;
    made.sample_sum = counted.sum();
    for (int bin = 0; bin < counted.counts_size(); ++bin) {
      made.bucket.push_back({made.sample_count += counted.counts(bin), bin < counted.bounds_size()
                                                                           ? counted.bounds(bin)
                                                                           : std::numeric_limits<double>::infinity()});
    }
  }

  [[nodiscard]] std::string text() const {
    std::vector<prometheus::MetricFamily> all;
    all.reserve(families_.size());
    for (const auto& [name, family] : families_) all.push_back(family);
    return prometheus::TextSerializer().Serialize(all);
  }

 private:
  prometheus::ClientMetric& add(const std::string& name, const std::string& help, MetricType type,
                                const Labels& labels) {
    auto& family = families_.try_emplace(name, prometheus::MetricFamily{"sagitta_" + name, help, type}).first->second;
    return family.metric.emplace_back(prometheus::ClientMetric{.label = labels});
  }

  std::map<std::string, prometheus::MetricFamily> families_;
};

void add_worker(Families& all, const proto::WorkerStatus& worker, const proto::Figures::Node& node) {
  const Labels labels{{"rank", std::to_string(worker.rank())}, {"host", printable(worker.host())}};
  all.gauge("worker_up", "0 if the worker is lost", !worker.lost(), labels);
  all.counter("worker_events_done", "Events that the worker has reconstructed", worker.events_done(), labels);
  all.gauge("worker_events_held", "Events that the worker has and has not answered", node.events_held(), labels);
  all.counter("worker_devices_retired", "GPUs that have failed", worker.devices_retired(), labels);
  for (const auto& [hop, seconds] :
       std::map<std::string, double>(worker.device_seconds().begin(), worker.device_seconds().end())) {
    Labels own = labels;
    own.push_back({"hop", hop});
    if (hop != "busy")
      all.counter("worker_wait_seconds", "Time that the worker's devices have waited for the hop", seconds, own);
  }
  for (int index = 0; index < std::min(worker.devices_size(), node.devices_size()); ++index) {
    Labels own = labels;
    own.insert(own.end(), {{"index", std::to_string(index)}, {"device", printable(worker.devices(index))}});
    all.counter("device_events", "Events that the device has worked on", node.devices(index).events(), own);
    all.counter("device_busy_seconds", "Time that the device has worked", node.devices(index).busy_seconds(), own);
    all.counter("device_events_redone", "Events redone with longer lists", node.devices(index).events_redone(), own);
    all.counter("device_batches_split", "Batches split for lack of memory", node.devices(index).batches_split(), own);
    all.counter("device_events_on_cpu", "Events that a GPU handed to its cores", node.devices(index).events_on_cpu(),
                own);
  }
}

}  // namespace

std::string metrics_text(const Overview& overview) {
  const proto::Figures& figures = overview.figures;
  const proto::Status& status = figures.status();
  Families all;
  all.gauge("ready", "1 if a new stream would be served", overview.is_ready);
  all.gauge("uptime_seconds", "Time since the master started", status.uptime_seconds());
  all.counter("events_done", "Events answered with a result", status.events_done());
  all.counter("events_failed", "Events answered with an error", status.events_failed());
  all.counter("events_resent", "Events taken from a lost worker", status.events_resent());
  all.counter("events_accepted", "Events that fired any trigger line", figures.events_accepted());
  all.counter("hits", "Hits in the answered events", figures.hits());
  all.counter("tracks", "Tracks in the results", figures.tracks());
  all.gauge("events_queued", "Events that no worker has yet", figures.events_queued());
  all.gauge("streams", "Open streams", status.streams_size());
  all.histogram(figures.latency());
  for (const proto::Histogram& histogram : figures.track_histograms()) all.histogram(histogram);
  for (const auto& [line, count] : status.lines_fired())
    all.counter("trigger_fired", "Events that fired the line", count, {{"line", line}});
  for (const auto& [hop, share] : device_shares(status, true)) {
    if (hop != "busy")
      all.gauge("devices_waiting_ratio", "Recent share of all devices' time spent waiting for the hop", share,
                {{"hop", hop}});
  }
  for (const proto::MasterStatus& master : status.masters()) {
    const Labels labels{{"rank", std::to_string(master.rank())}, {"host", printable(master.host())}};
    all.gauge("master_up", "0 if the master is lost", !master.lost(), labels);
    all.counter("master_events_done", "Events that the master has answered with a result", master.events_done(),
                labels);
  }
  for (int worker = 0; worker < status.workers_size(); ++worker)
    add_worker(all, status.workers(worker), figures.nodes(worker));
  for (int index = 0; index < status.streams_size(); ++index) {
    const proto::StreamStatus& stream = status.streams(index);
    const Labels labels{
        {"id", std::to_string(figures.stream_ids(index))}, {"stream", stream.name()}, {"detector", stream.detector()}};
    all.counter("stream_events_done", "The stream's events answered with a result", stream.events_done(), labels);
    all.gauge("stream_events_waiting", "The stream's events without an answer", stream.events_waiting(), labels);
  }
  return all.text();
}

}  // namespace sagitta::master
