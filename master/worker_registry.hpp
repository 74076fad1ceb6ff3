#pragma once

#include <optional>
#include <set>
#include <vector>

#include "common/wire/event_message.hpp"
#include "common/wire/link.hpp"
#include "master/device_time.hpp"
#include "master/scheduler.hpp"
#include "master/sessions.hpp"
#include "proto/cluster.pb.h"

namespace sagitta::master {

/// What the master knows of its workers, and the orders on their way to them. A worker's number is its rank on the link
/// less one.
class WorkerRegistry {
 public:
  WorkerRegistry(Link& link, Clock::time_point now);

  /// Takes note of a report. Returns the worker's credit if it can be given work anew, or has another credit now.
  std::optional<Load> note_report(int worker, const proto::Report& report, Clock::time_point now);
  /// The workers that have just fallen silent or are known to have died.
  std::vector<int> take_lost(Clock::time_point now);
  void note_turn(const Turn& turn, const Scheduler& scheduler);
  void count_done(int worker) { members_[worker].status.set_events_done(members_[worker].status.events_done() + 1); }

  [[nodiscard]] bool all_reported() const;
  [[nodiscard]] int alive() const;
  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  [[nodiscard]] int rank_of(int worker) const { return members_[worker].status.rank(); }
  void describe(const Scheduler& scheduler, proto::Figures& figures) const;

  /// The event has its ticket for an id. It goes by its slot to a worker that has the stream's memory.
  void add_event(int worker, WireEvent event, const Session& session);
  /// The workers cancel its events.
  void forget(StreamId stream);
  /// One message to each worker that has news or needs a heartbeat.
  void send_orders(Clock::time_point now);
  void send_quit(bool all_alive);

 private:
  struct Member {
    proto::WorkerStatus status;
    proto::Figures::Node node;
    DeviceTime time;
    Load credit;
    bool has_reported = false;
    Clock::time_point last_heard, last_sent;
    std::set<StreamId> known_streams, mapped_streams;
    proto::Order order;
    Payload payload;  ///< of the order
    std::size_t payload_bytes = 0;
  };

  void send(int worker);

  Link& link_;
  std::vector<Member> members_;
};

}  // namespace sagitta::master
