#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "client/connection.hpp"
#include "common/model/credit.hpp"
#include "common/model/reconstructor.hpp"
#include "common/system/patience.hpp"

namespace sagitta::client {

struct FeederConfig {
  std::vector<std::string> endpoints;  ///< the default one if there is none
  proto::Open stream;                  ///< without a name it is called HOST:PID
  std::optional<Credentials> credentials;
  /// How long to go on without any service.
  std::chrono::duration<double> patience = std::chrono::seconds(30);
  /// Told when a service is lost, or is left out.
  std::function<void(const std::string&)> notify = [](const std::string&) {};
};

/// Streams events to one or more services. It keeps each event until its answer comes, and sends it again, to any
/// of them, when a service is lost. Results are deterministic, so doing an event twice is harmless.
///
/// An endpoint that is wrong or refuses the stream is left out. That is a SettingsError only when it is so of all.
class Feeder : public Reconstructor {
 public:
  explicit Feeder(FeederConfig config);
  Feeder(const Feeder&) = delete;
  Feeder& operator=(const Feeder&) = delete;
  Feeder(Feeder&&) = delete;
  Feeder& operator=(Feeder&&) = delete;
  ~Feeder() override;

  [[nodiscard]] bool has_room() const override;
  void submit(std::uint64_t id, std::shared_ptr<const Hits> hits) override;
  std::vector<Answer> collect(std::chrono::milliseconds timeout) override;
  void wake() override { wakeup_.ring(); }

 private:
  struct Event {
    std::uint64_t id;
    std::shared_ptr<const Hits> hits;
    int strikes = 0;  ///< services that fell while they had it

    [[nodiscard]] std::size_t weight() const { return weight_of(hits->size()); }
  };

  struct Service {
    std::string endpoint;
    zmq::context_t context;  ///< its own, since a context's one thread waits while it looks up a host's name
    std::optional<Connection> connection;
    std::string fault;  ///< why it is left out
    Clock::time_point last_heard, last_sent, retry_at;
    Clock::duration silence = std::chrono::seconds(5);  ///< that counts as its loss; ten of its heartbeats at first
    bool has_ever_opened = false;
    bool was_reported = false;
    bool takes_events = false;
    bool has_suspect = false;
    Load credit, load;
    std::unordered_map<std::uint64_t, Event> sent;
    proto::Request batch;
  };

  void exchange();
  void tend_all(Clock::time_point now);
  void tend(Service& service, Clock::time_point now);
  void leave_out(Service& service, const std::string& fault, Clock::time_point now);
  void take_reply(Service& service, const proto::Reply& reply, Clock::time_point now);
  void take_refusal(Service& service, const proto::Refusal& refusal, Clock::time_point now);
  void give_up_on(Service& service, const std::string& why, const proto::Refusal* notice, Clock::time_point now);
  /// Takes its events back, and ends the connection.
  void disconnect(Service& service, const proto::Refusal* notice);
  Service* service_for(const Event& event);
  void send_waiting(Clock::time_point now);
  static void send_batch(Service& service, Clock::time_point now);

  FeederConfig config_;
  Wakeup wakeup_;
  AwakeClock clock_;
  std::list<Service> services_;
  std::deque<Event> waiting_;
  Load unanswered_;
  std::vector<Answer> answers_;
  Clock::time_point last_served_ = clock_.now();
  std::string last_trouble_;
};

}  // namespace sagitta::client
