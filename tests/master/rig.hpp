// A coordinator between imaginary clients and one imaginary worker, with time in hand.
#pragma once

#include <map>
#include <thread>

#include "common/wire/result_message.hpp"
#include "master/coordinator.hpp"

namespace sagitta::testing {

class Rig : public master::ClientPort {
 public:
  Rig() {
    proto::Report hello;
    hello.mutable_node();
    put(Load{2, 1}, *hello.mutable_credit());
    coordinator.on_report({1, hello.SerializeAsString()}, now);
  }

  master::Delivery send(const master::Peer& peer, const proto::Reply& reply, const Payload& /*payload*/) override {
    if (reply.has_heartbeat()) ++(replies[peer].empty() ? early_heartbeats : heartbeats);
    if (delivery[peer] == master::Delivery::kSent && !reply.has_heartbeat()) replies[peer].push_back(reply);
    return delivery[peer];
  }

  /// Answers each `open`.
  void finish_openings() {
    for (; coordinator.is_opening(); std::this_thread::yield()) coordinator.advance(now);
  }

  /// Lets time pass, in which the worker answers all that it has been given.
  std::optional<master::Ending> pass(Clock::duration time) {
    finish_openings();
    coordinator.advance(now);
    proto::Report report;
    while (const auto packet = links_.worker().receive()) {
      proto::Order order;
      order.ParseFromString(packet->header);
      for (const auto& [id, stream] : order.new_streams()) {
        if (stream.has_memory()) report.add_mapped_streams(id);
      }
      events_in_slots += std::ranges::count_if(order.events().slot_sizes(), [](std::size_t size) { return size > 0; });
      cancelled_streams += order.closed_streams_size();
      for (const std::uint64_t ticket : order.events().ids())
        put_header(Answer{ticket, EventResult(Reconstruction{})}, *report.add_results());
    }
    coordinator.on_report({1, report.SerializeAsString()}, now += time);
    return coordinator.advance(now);
  }

 private:
  LocalLinks links_;

 public:
  Clock::time_point now;
  int cancelled_streams = 0;
  std::ptrdiff_t events_in_slots = 0;  ///< as the worker has got them
  int heartbeats = 0;
  int early_heartbeats = 0;  ///< that came before any other reply
  std::map<master::Peer, master::Delivery> delivery;
  std::map<master::Peer, std::vector<proto::Reply>> replies;
  master::Coordinator coordinator{*this, links_.master(), now};
};

inline proto::Request opening(const std::string& detector = "toy") {
  proto::Request request;
  request.set_version(proto::VERSION_CURRENT);
  request.mutable_open()->mutable_settings()->set_detector_name(detector);
  return request;
}

/// Of a feeder on the master's host.
inline proto::Request opening_with_memory() {
  proto::Request request = opening();
  request.mutable_open()->set_packed(true);
  request.mutable_open()->set_host(host_identity());
  return request;
}

/// With the hits in the message, as the simplest client sends them.
inline proto::Request submission(int events, HitColumns hits = {}) {
  proto::Request request = opening();
  proto::Events& submitted = *request.mutable_submit();
  for (int event = 0; event < events; ++event) {
    submitted.add_ids(event);
    submitted.add_hit_counts(hits.size());
    submitted.mutable_hits()->append(packed({hits}).view);
  }
  return request;
}

}  // namespace sagitta::testing
