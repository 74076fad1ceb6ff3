#include "client/feeder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <list>
#include <unordered_map>
#include <utility>

#include "client/connection.hpp"
#include "common/event/limits.hpp"
#include "common/system/awake_clock.hpp"
#include "common/system/host.hpp"
#include "common/system/printable.hpp"
#include "common/wire/convert.hpp"
#include "common/wire/settings_message.hpp"

namespace sagitta::client {
namespace {

using namespace std::chrono_literals;

constexpr auto kPing = 1s;
constexpr auto kLongestSilence = 40s;
constexpr auto kRetry = 100ms;
constexpr auto kRetryAfterFault = 5s;
constexpr std::size_t kLargestBatch = std::size_t{256} << 10;
/// After two losses an event goes alone and is marked, so that no other suspect runs beside it.
constexpr int kLossesToSuspect = 2;
constexpr int kLossesToFail = 5;

class Feeder : public Reconstructor {
 public:
  explicit Feeder(FeederConfig config);
  Feeder(const Feeder&) = delete;
  Feeder& operator=(const Feeder&) = delete;
  Feeder(Feeder&&) = delete;
  Feeder& operator=(Feeder&&) = delete;
  ~Feeder() override;

  [[nodiscard]] bool has_room() const override;
  void submit(std::uint64_t id, SharedHits hits) override;
  std::vector<Answer> collect(std::chrono::milliseconds timeout) override;
  void wake() override { wakeup_.ring(); }

 private:
  struct Event {
    std::uint64_t id;
    SharedHits hits;
    int losses = 0;  ///< services that fell while they had it

    [[nodiscard]] std::size_t weight() const { return weight_of(hits); }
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
    EventBatch batch;
    proto::Request request;  ///< has the ids of the batch
  };

  void exchange();
  void poll_all(Clock::time_point now);
  void poll(Service& service, Clock::time_point now);
  void leave_out(Service& service, const std::string& fault, Clock::time_point now);
  void take_reply(Service& service, const std::shared_ptr<const proto::Reply>& shared, Clock::time_point now);
  void take_refusal(Service& service, const proto::Refusal& refusal, Clock::time_point now);
  void give_up_on(Service& service, const std::string& why, const proto::Refusal* notice, Clock::time_point now);
  /// Takes its events back, and ends the connection.
  void disconnect(Service& service, const proto::Refusal* notice);
  Service* service_for(const Event& event);
  void send_waiting(Clock::time_point now);
  static void send_batch(Service& service, Clock::time_point now);

  FeederConfig config_;
  proto::Open stream_;
  Wakeup wakeup_;
  AwakeClock clock_;
  std::list<Service> services_;
  std::deque<Event> waiting_;
  Load unanswered_;
  std::vector<Answer> answers_;
  Clock::time_point last_served_ = clock_.now();
  std::string last_error_;
};

Feeder::Feeder(FeederConfig config) : config_(std::move(config)) {
  if (config_.endpoints.empty()) config_.endpoints = {kDefaultEndpoint};
  put(std::exchange(config_.settings, {}), *stream_.mutable_settings());
  stream_.set_name(config_.name.empty() ? fmt::format("{}:{}", host_name(), getpid()) : config_.name);
  stream_.set_priority(config_.priority);
  for (const std::string& endpoint : config_.endpoints) services_.emplace_back().endpoint = endpoint;
  poll_all(clock_.now());
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a closed socket or context throws, and they are its own
Feeder::~Feeder() {
  for (Service& service : services_) {
    if (!service.connection || service.credit.events == 0) continue;
    proto::Request request;
    request.mutable_close();
    service.connection->send(request);
    service.connection->linger();
  }
}

bool Feeder::has_room() const {
  Load credit;
  for (const Service& service : services_) credit.add(service.credit);
  return unanswered_.is_within(credit) || unanswered_.events == 0;
}

void Feeder::submit(std::uint64_t id, SharedHits hits) {
  if (hits.size() > limits::kHitsPerEvent) {
    answers_.push_back({id, EventResult(EventError(fmt::format("the event has {} hits; the limit is {}", hits.size(),
                                                               limits::kHitsPerEvent)))});
    return;
  }
  unanswered_.add(waiting_.emplace_back(id, std::move(hits)).weight());
}

std::vector<Answer> Feeder::collect(std::chrono::milliseconds timeout) {
  exchange();
  std::vector<int> descriptors;
  bool has_input = !answers_.empty();
  for (Service& service : services_) {
    if (!service.connection) continue;
    has_input = has_input || service.connection->has_input();
    std::ranges::copy(service.connection->descriptors(), std::back_inserter(descriptors));
  }
  if (!has_input) {
    wakeup_.wait(std::min(timeout, kRetry), descriptors);
    exchange();
  }
  return std::exchange(answers_, {});
}

void Feeder::exchange() {
  const auto now = clock_.now();
  poll_all(now);
  send_waiting(now);
  if (std::ranges::any_of(services_,
                          [](const Service& service) { return service.takes_events || !service.sent.empty(); }))
    last_served_ = now;
  if (now - last_served_ > config_.timeout && answers_.empty()) {
    throw ServiceError(fmt::format("no service at {} took events for {:g} s{}", fmt::join(config_.endpoints, " or "),
                                   config_.timeout.count(),
                                   last_error_.empty() ? "; is one running there?" : ": " + last_error_));
  }
}

void Feeder::poll_all(Clock::time_point now) {
  for (Service& service : services_) {
    try {
      poll(service, now);
    } catch (const SettingsError& error) {
      leave_out(service, error.what(), now);
    }
  }
}

void Feeder::leave_out(Service& service, const std::string& fault, Clock::time_point now) {
  const bool is_news = std::exchange(service.fault, fault).empty();
  const proto::Refusal names_no_event;
  disconnect(service, &names_no_event);
  service.retry_at = now + kRetryAfterFault;
  last_error_ = fault;
  std::vector<std::string> faults;
  for (const Service& each : services_) {
    if (!each.fault.empty()) faults.push_back(each.fault);
  }
  if (faults.size() == services_.size()) throw SettingsError(fmt::format("{}", fmt::join(faults, "; ")));
  if (is_news) config_.notify(fault + "; going on with the other endpoints");
}

void Feeder::poll(Service& service, Clock::time_point now) {
  proto::Request request;
  if (!service.connection) {
    if (now < service.retry_at) return;
    *request.mutable_open() = stream_;
    service.connection.emplace(service.context, service.endpoint, config_.credentials).send(request);
    if (service.has_ever_opened) service.connection->trust_keys();
    service.last_heard = service.last_sent = now;
  }
  while (service.connection) {
    auto reply = service.connection->receive();
    if (!reply) break;
    service.last_heard = now;
    take_reply(service, std::make_shared<const proto::Reply>(*std::move(reply)), now);
  }
  if (!service.connection) return;
  if (service.connection->has_dropped() || now - service.last_heard > service.silence) {
    // On a slow link one large message looks like silence.
    if (service.connection->has_shaken_hands() && !service.connection->has_dropped())
      service.silence = std::min<Clock::duration>(2 * service.silence, kLongestSilence);
    if (services_.size() > 1 && !service.has_ever_opened && !std::exchange(service.was_reported, true))
      config_.notify(fmt::format("no service answers at {} yet", service.endpoint));
    give_up_on(service, service.credit.events > 0 ? "it does not answer" : last_error_, nullptr, now);
  } else if (service.credit.events > 0 && now - service.last_sent > kPing) {
    request.mutable_ping();
    service.connection->send(request);
    service.last_sent = now;
  }
}

void Feeder::take_reply(Service& service, const std::shared_ptr<const proto::Reply>& shared, Clock::time_point now) {
  const proto::Reply& reply = *shared;
  if (reply.has_refusal()) take_refusal(service, reply.refusal(), now);
  if (reply.heartbeat().draining()) service.takes_events = false;
  if (reply.has_opened()) {
    service.credit = load_of(reply.opened());
    service.takes_events = service.has_ever_opened = true;
    service.fault.clear();
  }
  for (const proto::Result& result : reply.results().results()) {
    auto entry = service.sent.extract(result.id());
    if (entry.empty()) continue;
    Event& event = entry.mapped();
    service.load.remove(event.weight());
    service.has_suspect = false;
    if (result.has_not_taken()) {
      service.takes_events = false;
      waiting_.push_front(std::move(event));
    } else {
      unanswered_.remove(event.weight());
      answers_.push_back({event.id, result_of(result, shared, event.hits.size())});
    }
  }
}

void Feeder::take_refusal(Service& service, const proto::Refusal& refusal, Clock::time_point now) {
  const std::string message = printable(refusal.message(), kLongestServiceMessage);
  if (refusal.cause() < proto::Refusal::NO_STREAM)
    throw SettingsError(fmt::format("{} refuses the stream: {}", service.endpoint, message));
  give_up_on(service, message, &refusal, now);
}

void Feeder::give_up_on(Service& service, const std::string& why, const proto::Refusal* notice, Clock::time_point now) {
  last_error_ = why;
  if (service.credit.events > 0)
    config_.notify(
        fmt::format("lost {} ({}); {} events will be sent again", service.endpoint, why, service.sent.size()));
  disconnect(service, notice);
  service.retry_at = now + kRetry;
}

void Feeder::disconnect(Service& service, const proto::Refusal* notice) {
  std::vector<Event> events;
  events.reserve(service.sent.size());
  for (auto& [id, event] : service.sent) events.push_back(std::move(event));
  std::ranges::sort(events, std::greater{}, &Event::id);
  for (Event& event : events) {
    // A master that had time for a last word has named the events that may be to blame.
    if (notice == nullptr || std::ranges::count(notice->blamed_ids(), event.id) > 0) ++event.losses;
    if (event.losses < kLossesToFail) {
      waiting_.push_front(std::move(event));
    } else {
      unanswered_.remove(event.weight());
      answers_.push_back(
          {event.id, EventResult(EventError(
                         "the service was lost again and again while it had this event; it is not tried again"))});
    }
  }
  // A new connection has a new name at the master, so nothing meant for the old stream can reach it.
  service.connection.reset();
  service.sent.clear();
  service.credit = service.load = {};
  service.takes_events = service.has_suspect = false;
}

Feeder::Service* Feeder::service_for(const Event& event) {
  const auto use = [](const Service& service) {
    return static_cast<double>(service.load.events) / static_cast<double>(service.credit.events);
  };
  Service* best = nullptr;
  for (Service& service : services_) {
    const bool has_room =
        event.losses >= kLossesToSuspect ? service.sent.empty() : service.load.is_within(service.credit);
    if (service.takes_events && !service.has_suspect && has_room && (best == nullptr || use(service) < use(*best)))
      best = &service;
  }
  return best;
}

void Feeder::send_waiting(Clock::time_point now) {
  for (Service* service = nullptr; !waiting_.empty() && (service = service_for(waiting_.front())) != nullptr;
       waiting_.pop_front()) {
    Event& event = waiting_.front();
    proto::Events& events = *service->request.mutable_submit();
    events.add_ids(event.id);
    service->batch.add(event.hits);
    events.set_suspect(service->has_suspect = event.losses >= kLossesToSuspect);
    service->load.add(event.weight());
    service->sent.emplace(event.id, std::move(event));
    if (service->batch.bytes() >= kLargestBatch) send_batch(*service, now);
  }
  for (Service& service : services_) send_batch(service, now);
}

void Feeder::send_batch(Service& service, Clock::time_point now) {
  if (service.batch.size() == 0 || !service.connection) return;
  proto::Events& events = *service.request.mutable_submit();
  events.set_hits(put(std::exchange(service.batch, {}), events));
  service.connection->send(service.request);
  service.request.Clear();
  service.last_sent = now;
}

}  // namespace

std::unique_ptr<Reconstructor> open_feeder(FeederConfig config) { return std::make_unique<Feeder>(std::move(config)); }

}  // namespace sagitta::client
