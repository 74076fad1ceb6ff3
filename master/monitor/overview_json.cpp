#include "master/monitor/overview_json.hpp"

#include <nlohmann/json.hpp>

#include "master/device_time.hpp"

namespace sagitta::master {
namespace {

using Json = nlohmann::ordered_json;

template <class List>
Json array_of(const List& list) {
  return std::vector(list.begin(), list.end());
}

template <class Map>
Json object_of(const Map& map) {
  return std::map<std::string, typename Map::mapped_type>(map.begin(), map.end());
}

Json json_of(const proto::Status& status) {
  Json all{{"events_done", status.events_done()},
           {"events_failed", status.events_failed()},
           {"events_waiting", status.events_waiting()},
           {"events_resent", status.events_resent()},
           {"uptime_seconds", status.uptime_seconds()},
           {"draining", status.draining()},
           {"pid", status.pid()},
           {"device_shares", device_shares(status, true)},
           {"device_shares_since_start", device_shares(status, false)},
           {"masters", Json::array()},
           {"workers", Json::array()},
           {"streams", Json::array()},
           {"lines_fired", object_of(status.lines_fired())}};
  for (const proto::MasterStatus& master : status.masters()) {
    all["masters"].push_back({{"rank", master.rank()},
                              {"host", master.host()},
                              {"pid", master.pid()},
                              {"state", state_of(master)},
                              {"endpoint", master.endpoint()},
                              {"events_done", master.events_done()}});
  }
  for (const proto::WorkerStatus& worker : status.workers()) {
    all["workers"].push_back({{"rank", worker.rank()},
                              {"master", worker.master()},
                              {"host", worker.host()},
                              {"pid", worker.pid()},
                              {"state", state_of(worker)},
                              {"devices", array_of(worker.devices())},
                              {"devices_retired", worker.devices_retired()},
                              {"events_done", worker.events_done()},
                              {"result_messages", worker.result_messages()},
                              {"device_seconds", object_of(worker.device_seconds())}});
  }
  for (const proto::StreamStatus& stream : status.streams()) {
    all["streams"].push_back({{"name", stream.name()},
                              {"detector", stream.detector()},
                              {"priority", stream.priority()},
                              {"events_done", stream.events_done()},
                              {"events_waiting", stream.events_waiting()},
                              {"shared_memory", stream.shared_memory()}});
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
  const proto::Figures& figures = overview.figures;
  Json all = json_of(figures.status());
  all.update({{"ready", overview.is_ready},
              {"events_queued", figures.events_queued()},
              {"events_accepted", figures.events_accepted()},
              {"hits", figures.hits()},
              {"tracks", figures.tracks()},
              {"latency", json_of(figures.latency())},
              {"histograms", Json::array()}});
  for (const proto::Histogram& histogram : figures.track_histograms()) all["histograms"].push_back(json_of(histogram));
  for (int index = 0; index < figures.nodes_size(); ++index) {
    Json& worker = all["workers"][index];
    worker["events_held"] = figures.nodes(index).events_held();
    worker["device_work"] = Json::array();
    for (const proto::DeviceWork& work : figures.nodes(index).devices())
      worker["device_work"].push_back({{"events", work.events()}, {"busy_seconds", work.busy_seconds()}});
  }
  for (int index = 0; index < figures.stream_ids_size(); ++index)
    all["streams"][index]["id"] = figures.stream_ids(index);
  return text_of(all, -1);
}

}  // namespace sagitta::master
