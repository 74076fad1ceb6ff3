#pragma once

#include <future>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>

#include "common/detector/stream_settings.hpp"
#include "common/system/host.hpp"
#include "master/other_masters.hpp"
#include "master/sessions.hpp"
#include "master/statistics.hpp"
#include "master/worker_registry.hpp"

namespace sagitta::master {

enum class Ending : std::uint8_t { kDrained, kNoWorkers, kCannotStart, kFirstMasterGone };

struct MasterEnding {
  Ending why;
  bool all_alive;
  bool was_told_to_stop;  ///< by a client
};

struct MasterConfig {
  int rank = 0;
  Link* masters = nullptr;  ///< null if there is only one
  std::uint64_t service = random_id();
  std::string announced;  ///< the endpoint that the first master gives feeders for this one
  bool shares_memory = true;
  bool takes_samples = false;  ///< for the live page
};

/// The master's answer to every message. It is told the time and never waits, so tests can drive it.
/// Each event that it accepts gets exactly one Result, unless its stream ends first.
class Coordinator {
 public:
  Coordinator(ClientPort& clients, Link& workers, Clock::time_point now, MasterConfig config = {},
              std::string endpoint = {});

  void on_request(Incoming incoming, Clock::time_point now);
  void on_report(Link::Packet packet, Clock::time_point now);
  /// How its thread has spent the time since the last call. Call it before what has come meanwhile is handled.
  void note_turn(Clock::duration worked, Clock::duration slept);
  /// Notices losses, hands out work and sends results. Returns why the service ends, once it does.
  std::optional<Ending> advance(Clock::time_point now);
  /// Takes no more events, and ends when those taken are answered.
  void drain();
  /// The last word to clients and workers.
  void finish(const MasterEnding& ending);

  /// The first master's are of the whole service.
  [[nodiscard]] proto::Figures figures(Clock::time_point now);
  [[nodiscard]] Overview overview(Clock::time_point now);
  /// The latest, unless that has been taken.
  std::shared_ptr<const proto::Sample> take_sample() { return std::exchange(sample_, nullptr); }
  [[nodiscard]] bool is_ready() const { return registry_.all_reported() && others_.all(&proto::Standing::ready); }
  [[nodiscard]] bool is_draining() const { return is_draining_; }
  [[nodiscard]] bool was_told_to_stop() const {
    return was_told_to_stop_ || others_.any(&proto::Standing::told_to_stop);
  }
  [[nodiscard]] bool has_lost_master() const { return others_.has_lost_any(); }
  [[nodiscard]] bool has_lost_most() const { return 2 * workers_alive() < workers(); }
  [[nodiscard]] bool all_alive() const { return workers_alive() == workers() && !has_lost_master(); }
  /// Readable when a feeder or worker asks for a stream's memory; `advance` answers.
  [[nodiscard]] int descriptor() const { return memory_server_.descriptor(); }
  /// Whether settings are being read, on other threads. `advance` answers the `open` once they are.
  [[nodiscard]] bool is_opening() const { return !openings_.empty(); }
  /// Whether something is to be expected soon that no descriptor may announce.
  [[nodiscard]] bool is_waiting() const {
    return is_opening() || !askers_.empty() || !next_askers_.empty() || !is_ready();
  }
  [[nodiscard]] bool has_events() const { return !events_.empty(); }

 private:
  /// The master never looks at the hits.
  struct Event : WireEvent {
    StreamId stream;
    Clock::time_point arrived;
    bool was_on_lost_worker = false;  ///< which may only have been stopped, and may yet write to the slot
  };

  [[nodiscard]] int workers() const { return registry_.size() + others_.workers(); }
  [[nodiscard]] int workers_alive() const { return registry_.alive() + others_.workers_alive(); }
  void handle(Incoming& incoming, Clock::time_point now);
  void refuse(const Peer& peer, const proto::Reply& refusal);
  void open(const Peer& peer, proto::Open& request, Clock::time_point now);
  void finish_openings();
  void confirm(Session& session, StreamSettings resolved);
  void submit(Session& session, std::vector<WireEvent> events, bool are_suspects, Clock::time_point now);
  void close(StreamId stream);
  void answer_status(const std::vector<Peer>& peers, Clock::time_point now);
  void hear_other_masters(Clock::time_point now);
  void answer(proto::Result result, SharedBytes lists, Clock::time_point now);
  void keep_sample(const Session& session, const WireEvent& event, const proto::Result& result,
                   const SharedBytes& lists);
  void take_losses(Clock::time_point now);
  void send_to_clients(Clock::time_point now);

  ClientPort& clients_;
  MasterConfig config_;
  std::string endpoint_;
  MemoryServer memory_server_;
  Sessions sessions_;
  WorkerRegistry registry_;
  OtherMasters others_;
  Scheduler scheduler_;
  std::unordered_map<Ticket, Event> events_;
  std::map<StreamId, std::future<StreamSettings>> openings_;  ///< also of streams that have closed since
  Ticket next_ticket_ = 1;
  proto::Figures totals_ = new_figures();
  std::shared_ptr<const proto::Sample> sample_;
  /// Those whose status waits for the other masters' answers, and those who have asked since that question.
  std::vector<Peer> askers_, next_askers_;
  std::set<Peer> stoppers_;
  std::vector<Ticket> last_lost_;
  bool cannot_start_ = false;
  bool is_draining_ = false;
  bool was_told_to_stop_ = false;
  Clock::time_point started_, last_heartbeat_, last_had_events_, next_sample_, asked_;
};

}  // namespace sagitta::master
