#pragma once

#include <future>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>

#include "common/detector/stream_settings.hpp"
#include "common/wire/convert.hpp"
#include "master/sessions.hpp"
#include "master/statistics.hpp"
#include "master/worker_registry.hpp"

namespace sagitta::master {

enum class Ending : std::uint8_t { kDrained, kNoWorkers, kCannotStart };

/// The master's answer to every message. It is told the time and never waits, so tests can drive it.
/// Each event that it accepts gets exactly one Result, unless its stream ends first.
class Coordinator {
 public:
  Coordinator(ClientPort& clients, Link& workers, Clock::time_point now);

  void on_request(const Incoming& incoming, Clock::time_point now);
  void on_report(const Link::Packet& packet, Clock::time_point now);
  /// Notices losses, hands out work and sends results. Returns why the service ends, once it does.
  std::optional<Ending> advance(Clock::time_point now);
  /// Takes no more events, and ends when those taken are answered.
  void drain();
  /// The last word to clients and workers.
  void finish(Ending ending);

  [[nodiscard]] Overview overview(Clock::time_point now);
  [[nodiscard]] bool is_ready() const { return registry_.all_reported(); }
  [[nodiscard]] bool was_told_to_stop() const { return was_told_to_stop_; }
  [[nodiscard]] bool has_lost_most() const { return 2 * registry_.alive() < registry_.size(); }
  [[nodiscard]] bool all_alive() const { return registry_.alive() == registry_.size(); }
  /// Whether settings are being read, on other threads. `advance` answers the `open` once they are.
  [[nodiscard]] bool is_opening() const { return !openings_.empty(); }
  /// Whether something is to be expected soon that no descriptor will announce.
  [[nodiscard]] bool is_busy() const {
    return !events_.empty() || sessions_.has_unsent() || is_opening() || !is_ready();
  }

 private:
  /// The master never looks inside `hits`.
  struct Event {
    StreamId stream;
    std::uint64_t id;
    SharedHits hits;
    Clock::time_point arrived;

    [[nodiscard]] std::size_t weight() const { return weight_of(hits); }
  };

  void handle(const Incoming& incoming, Clock::time_point now);
  void refuse(const Peer& peer, const proto::Reply& refusal);
  void open(const Peer& peer, proto::Open& request, Clock::time_point now);
  void finish_openings();
  void confirm(Session& session, StreamSettings resolved);
  void submit(Session& session, proto::Events& events, Clock::time_point now);
  void close(StreamId stream);
  proto::Status status(Clock::time_point now);
  void answer(Ticket ticket, proto::Result& outcome, Clock::time_point now);
  void take_losses(Clock::time_point now);
  void send_to_clients(Clock::time_point now);

  ClientPort& clients_;
  Sessions sessions_;
  WorkerRegistry registry_;
  Scheduler scheduler_;
  std::unordered_map<Ticket, Event> events_;
  std::map<StreamId, std::future<StreamSettings>> openings_;  ///< also of streams that have closed since
  Ticket next_ticket_ = 1;
  proto::Status totals_;
  Statistics statistics_;
  std::set<Peer> stoppers_;
  std::vector<Ticket> last_lost_;
  bool cannot_start_ = false;
  bool was_told_to_stop_ = false;
  Clock::time_point started_, last_heartbeat_, last_had_events_, next_sample_;
};

}  // namespace sagitta::master
