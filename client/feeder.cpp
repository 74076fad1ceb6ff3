#include "client/feeder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <list>
#include <unordered_map>
#include <utility>

#include "client/connection.hpp"
#include "client/submission.hpp"
#include "common/event/limits.hpp"
#include "common/system/awake_clock.hpp"
#include "common/system/host.hpp"
#include "common/system/printable.hpp"
#include "common/wire/event_message.hpp"
#include "common/wire/result_message.hpp"
#include "common/wire/settings_message.hpp"

namespace sagitta::client {
namespace {

using namespace std::chrono_literals;

constexpr auto kPing = 1s;
constexpr auto kLongestSilence = 40s;
constexpr auto kRetry = 100ms;
constexpr auto kRetryAfterFault = 5s;
constexpr auto kRetryOfAnnounced = 1s;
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
    int losses = 0;                          ///< services that fell while they had it
    std::uint64_t fell_with = 0;             ///< the last start of a service whose first master it was on
    std::shared_ptr<SlotPool::Lease> lease;  ///< while it is sent by shared memory

    [[nodiscard]] std::size_t weight() const { return weight_of(hits); }
  };

  /// One master.
  struct Service {
    std::string endpoint;
    /// Its own, since a context's thread waits while it looks up a host's name. Announced masters share one.
    std::shared_ptr<zmq::context_t> context;
    const Service* announcer = nullptr;  ///< null for an endpoint that the user gave
    std::uint64_t id = 0;                ///< of the start of its service, as announced or as last opened
    std::optional<Connection> connection;
    std::string fault;  ///< why it is left out
    Clock::time_point last_heard, last_sent, retry_at;
    Clock::duration silence = std::chrono::seconds(5);  ///< that counts as its loss; ten of its heartbeats at first
    bool has_ever_opened = false;
    bool was_reported = false;
    bool takes_events = false;
    bool has_suspect = false;
    bool is_refilled = false;  ///< in this round of sending
    Load credit, load;
    std::unordered_map<std::uint64_t, Event> sent;
    std::shared_ptr<SlotPool> slots;  ///< may be null
    Submission submission;
  };

  void exchange();
  void poll_all(Clock::time_point now);
  void poll(Service& service, Clock::time_point now);
  void leave_out(Service& service, const std::string& fault, Clock::time_point now);
  void take_reply(Service& service, Received& received, Clock::time_point now);
  void take_opened(Service& service, const proto::Opened& opened);
  void follow_announcement(const Service& first, const proto::Opened& opened);
  void take_result(Service& service, const proto::Result& result, Payload& payload);
  void take_refusal(Service& service, const proto::Refusal& refusal, Clock::time_point now);
  void give_up_on(Service& service, const std::string& why, const proto::Refusal* notice, Clock::time_point now);
  /// Takes its events back, and ends the connection.
  void disconnect(Service& service, const proto::Refusal* notice);
  Service* service_for(const Event& event);
  void send_waiting(Clock::time_point now);
  void send_batch(Service& service, Clock::time_point now);

  FeederConfig config_;
  proto::Open stream_;
  Wakeup wakeup_;
  CopyThreads copy_threads_;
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
  stream_.set_packed(true);
  stream_.set_host(host_identity());
  stream_.set_feeder(random_id());
  for (const std::string& endpoint : config_.endpoints)
    services_.emplace_back(endpoint, std::make_shared<zmq::context_t>());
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

void Feeder::submit(std::uint64_t id, SharedHits hits) try {
  check_size(hits);
  unanswered_.add(waiting_.emplace_back(id, std::move(hits)).weight());
} catch (const EventError& error) {
  answers_.push_back({id, EventResult(error)});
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
    if (!each.fault.empty() && each.announcer == nullptr) faults.push_back(each.fault);
  }
  if (faults.size() == config_.endpoints.size()) throw SettingsError(fmt::format("{}", fmt::join(faults, "; ")));
  if (is_news) config_.notify(fault + "; going on with the other endpoints");
}

void Feeder::poll(Service& service, Clock::time_point now) {
  proto::Request request;
  if (!service.connection) {
    if (now < service.retry_at) return;
    (*request.mutable_open() = stream_).set_service(service.announcer != nullptr ? service.id : 0);
    service.connection.emplace(*service.context, service.endpoint, config_.credentials).send(request);
    if (service.has_ever_opened) service.connection->trust_keys();
    service.last_heard = service.last_sent = now;
  }
  while (service.connection) {
    auto received = service.connection->receive();
    if (!received) break;
    service.last_heard = now;
    take_reply(service, *received, now);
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

void Feeder::take_reply(Service& service, Received& received, Clock::time_point now) {
  const proto::Reply& reply = received.reply;
  if (reply.has_refusal()) take_refusal(service, reply.refusal(), now);
  if (reply.heartbeat().draining()) service.takes_events = false;
  if (reply.has_opened()) take_opened(service, reply.opened());
  for (const proto::Result& result : reply.results().results()) take_result(service, result, received.payload);
}

void Feeder::take_opened(Service& service, const proto::Opened& opened) {
  if (opened.service() == 0) throw SettingsError(service.endpoint + " is an older Sagitta than this one; upgrade it");
  service.id = opened.service();
  service.credit = load_of(opened);
  service.takes_events = service.has_ever_opened = true;
  service.fault.clear();
  if (const auto memory = opened.has_memory() ? SharedMemory::fetch(opened.memory()) : nullptr)
    service.slots = std::make_shared<SlotPool>(memory->bytes({0, memory->size()}));
  if (service.announcer == nullptr) follow_announcement(service, opened);
}

void Feeder::follow_announcement(const Service& first, const proto::Opened& opened) {
  std::shared_ptr<zmq::context_t> context;
  for (auto next = services_.begin(); next != services_.end();) {
    const auto service = next++;
    if (service->announcer != &first) continue;
    context = service->context;
    if (service->id == opened.service()) continue;
    disconnect(*service, nullptr);
    services_.erase(service);
  }
  constexpr std::string_view kSameHost = "tcp://*";
  for (std::string endpoint : opened.masters()) {
    if (endpoint.starts_with(kSameHost))
      endpoint.replace(0, kSameHost.size(), first.endpoint, 0, first.endpoint.rfind(':'));
    if (std::ranges::contains(services_, endpoint, &Service::endpoint)) continue;
    if (!context) context = std::make_shared<zmq::context_t>(socket_threads());
    services_.emplace_back(endpoint, context, &first, opened.service());
  }
}

void Feeder::take_result(Service& service, const proto::Result& result, Payload& payload) {
  const std::size_t size = packed_size(result);
  SharedBytes lists = payload.take(result.in_slot() ? 0 : size).value_or(SharedBytes{});
  auto entry = service.sent.extract(result.id());
  if (entry.empty()) return;
  Event& event = entry.mapped();
  service.load.remove(event.weight());
  service.has_suspect = false;
  if (const auto lease = std::exchange(event.lease, nullptr)) {
    if (result.slot_spent()) lease->spend();
    const SharedBytes slot{{lease->data(), lease->slot().size}, lease};
    if (result.in_slot()) lists = slot.part(shape_of(event.hits).bytes(), size);
  }
  if (result.has_not_taken()) {
    service.takes_events = false;
    waiting_.push_front(std::move(event));
  } else {
    unanswered_.remove(event.weight());
    answers_.push_back({event.id, result_of(result, std::move(lists), event.hits.size())});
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
  service.retry_at = now + (service.announcer != nullptr ? kRetryOfAnnounced : kRetry);
}

void Feeder::disconnect(Service& service, const proto::Refusal* notice) {
  std::vector<Event> events;
  events.reserve(service.sent.size());
  for (auto& [id, event] : service.sent) events.push_back(std::move(event));
  std::ranges::sort(events, std::greater{}, &Event::id);
  for (Event& event : events) {
    event.lease.reset();
    // A master that had time for a last word has named the events that may be to blame.
    const bool is_blamed = notice == nullptr || std::ranges::contains(notice->blamed_ids(), event.id);
    // The other masters end soon after the first, which is no second loss.
    const bool is_first = service.announcer == nullptr;
    if (is_blamed && (is_first || event.fell_with != service.id)) ++event.losses;
    if (is_first) event.fell_with = service.id;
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
  service.slots.reset();
  service.credit = service.load = {};
  service.takes_events = service.has_suspect = false;
}

Feeder::Service* Feeder::service_for(const Event& event) {
  const auto use = [](const Service& service) {
    return static_cast<double>(service.load.events) / static_cast<double>(service.credit.events);
  };
  Service* best = nullptr;
  for (Service& service : services_) {
    const bool has_room = event.losses >= kLossesToSuspect
                              ? service.sent.empty()
                              : service.is_refilled && service.load.is_within(service.credit);
    if (service.takes_events && !service.has_suspect && has_room && (best == nullptr || use(service) < use(*best)))
      best = &service;
  }
  return best;
}

void Feeder::send_waiting(Clock::time_point now) {
  // Workers hold half of the credit. So a quarter can be free before any is used again, which spares most messages.
  for (Service& service : services_) {
    const auto [events, bytes] = service.credit;
    service.is_refilled = service.load.is_within({events - events / 4, bytes - bytes / 4});
  }
  for (Service* service = nullptr; !waiting_.empty() && (service = service_for(waiting_.front())) != nullptr;
       waiting_.pop_front()) {
    Event& event = waiting_.front();
    if (service->slots) event.lease = service->slots->lease(shape_of(event.hits).bytes());
    service->has_suspect = event.losses >= kLossesToSuspect;
    service->submission.add(event.id, event.hits, event.lease.get(), service->has_suspect);
    service->load.add(event.weight());
    service->sent.emplace(event.id, std::move(event));
    if (service->submission.is_full()) send_batch(*service, now);
  }
  for (Service& service : services_) send_batch(service, now);
}

void Feeder::send_batch(Service& service, Clock::time_point now) {
  if (service.submission.is_empty() || !service.connection) return;
  service.submission.send(*service.connection, copy_threads_);
  service.last_sent = now;
}

}  // namespace

std::unique_ptr<Reconstructor> open_feeder(FeederConfig config) { return std::make_unique<Feeder>(std::move(config)); }

}  // namespace sagitta::client
