#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "common/wire/link.hpp"
#include "master/scheduler.hpp"
#include "proto/cluster.pb.h"

namespace sagitta::master {

/// What the master knows of its workers, and the orders on their way to them. A worker's number is its rank less one.
class WorkerRegistry {
 public:
  WorkerRegistry(Link& link, Clock::time_point now);

  /// Takes note of a report. Returns the worker's credit if it can be given work anew, or has another credit now.
  std::optional<Load> note_report(int worker, const proto::Report& report, Clock::time_point now);
  /// The workers that have just fallen silent or are known to have died.
  std::vector<int> take_lost(Clock::time_point now);
  void count_done(int worker) { members_[worker].status.set_events_done(members_[worker].status.events_done() + 1); }

  [[nodiscard]] bool all_reported() const;
  [[nodiscard]] int alive() const;
  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  void describe(proto::Status& status) const;
  [[nodiscard]] const std::vector<proto::DeviceWork>& device_work(int worker) const { return members_[worker].work; }

  void add_event(int worker, Ticket ticket, const HitColumns& hits, StreamId stream, const proto::Stream& details);
  /// The workers cancel its events.
  void forget(StreamId stream);
  /// One message to each worker that has news or needs a heartbeat.
  void send_orders(Clock::time_point now);
  void send_quit();

 private:
  struct Member {
    proto::WorkerStatus status;
    std::vector<proto::DeviceWork> work;
    Load credit;
    bool has_reported = false;
    Clock::time_point last_heard, last_sent;
    std::set<StreamId> known_streams;
    proto::Order order;
    EventBatch batch;  ///< of its events
  };

  void send(int worker);

  Link& link_;
  std::vector<Member> members_;
};

}  // namespace sagitta::master
