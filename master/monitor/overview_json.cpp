#include "master/monitor/overview_json.hpp"

#include <nlohmann/json.hpp>

namespace sagitta::master {
namespace {

using Json = nlohmann::ordered_json;

template <class List>
Json array_of(const List& list) {
  return std::vector(list.begin(), list.end());
}

Json json_of(const proto::Status& status) {
  Json all{
      {"events_done", status.events_done()},
      {"events_failed", status.events_failed()},
      {"events_waiting", status.events_waiting()},
      {"events_resent", status.events_resent()},
      {"uptime_seconds", status.uptime_seconds()},
      {"draining", status.draining()},
      {"pid", status.pid()},
      {"workers", Json::array()},
      {"streams", Json::array()},
      {"lines_fired", std::map<std::string, std::uint64_t>(status.lines_fired().begin(), status.lines_fired().end())}};
  for (const proto::WorkerStatus& worker : status.workers()) {
    all["workers"].push_back({{"rank", worker.rank()},
                              {"host", worker.host()},
                              {"pid", worker.pid()},
                              {"state", state_of(worker)},
                              {"devices", array_of(worker.devices())},
                              {"devices_retired", worker.devices_retired()},
                              {"events_done", worker.events_done()},
                              {"result_messages", worker.result_messages()}});
  }
  for (const proto::StreamStatus& stream : status.streams()) {
    all["streams"].push_back({{"name", stream.name()},
                              {"detector", stream.detector()},
                              {"priority", stream.priority()},
                              {"events_done", stream.events_done()},
                              {"events_waiting", stream.events_waiting()}});
  }
  return all;
}

Json json_of(const proto::Histogram& histogram) {
  return {
      {"title", histogram.title()}, {"bounds", array_of(histogram.bounds())}, {"counts", array_of(histogram.counts())}};
}

std::string text_of(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string status_json(const proto::Status& status) { return text_of(json_of(status), 2); }

std::string overview_json(const Overview& overview) {
  const Statistics& statistics = overview.statistics;
  Json all = json_of(overview.status);
  all.update({{"ready", overview.is_ready},
              {"events_queued", overview.events_queued},
              {"events_accepted", statistics.events_accepted},
              {"hits", statistics.hits},
              {"tracks", statistics.tracks},
              {"latency", json_of(statistics.latency)},
              {"histograms", Json::array()}});
  for (const proto::Histogram& histogram : statistics.track_histograms) all["histograms"].push_back(json_of(histogram));
  for (std::size_t index = 0; index < overview.nodes.size(); ++index) {
    Json& worker = all["workers"][index];
    worker["events_held"] = overview.nodes[index].events_held;
    worker["device_work"] = Json::array();
    for (const proto::DeviceWork& work : overview.nodes[index].devices)
      worker["device_work"].push_back({{"events", work.events()}, {"busy_seconds", work.busy_seconds()}});
  }
  for (std::size_t index = 0; index < overview.stream_ids.size(); ++index)
    all["streams"][index]["id"] = overview.stream_ids[index];
  return text_of(all, -1);
}

}  // namespace sagitta::master
