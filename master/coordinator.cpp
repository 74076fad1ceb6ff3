#include "master/coordinator.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <bit>

#include "common/event/limits.hpp"
#include "common/system/detached.hpp"
#include "common/system/printable.hpp"
#include "common/wire/settings_message.hpp"
#include "io/load_settings.hpp"

namespace sagitta::master {
namespace {

using namespace std::chrono_literals;
using Cause = proto::Refusal;

constexpr auto kClientHeartbeat = 500ms;
constexpr auto kUnreadResultsTimeout = 5s;  // when all else has drained
/// A client expects `opened` first. Only for settings that take this long do heartbeats come before, lest it give up.
constexpr auto kSilentOpening = 3s;
constexpr auto kBetweenSamples = 1s;
constexpr int kUsualPriority = 10;

struct Refused : std::runtime_error {
  Refused(Cause::Cause why, const std::string& message) : std::runtime_error(message), cause(why) {}
  Cause::Cause cause;
};

proto::Reply refusal(const Refused& refused) {
  proto::Reply reply = new_reply();
  reply.mutable_refusal()->set_cause(refused.cause);
  reply.mutable_refusal()->set_message(refused.what());
  return reply;
}

proto::Request parse(const Incoming& incoming) {
  proto::Request request;
  if (incoming.has_extra_frames) throw Refused(Cause::MALFORMED, "a message must be one frame; use a DEALER socket");
  if (!request.ParseFromArray(incoming.bytes.data(), static_cast<int>(incoming.bytes.size()))) {
    throw Refused(Cause::MALFORMED, "the message is not a sagitta.proto.Request");
  }
  if (request.version() != proto::VERSION_CURRENT) {
    throw Refused(Cause::WRONG_VERSION, fmt::format("the request has protocol version {}, and this service speaks {}",
                                                    request.version(), int{proto::VERSION_CURRENT}));
  }
  return request;
}

}  // namespace

Coordinator::Coordinator(ClientPort& clients, Link& workers, Clock::time_point now)
    : clients_(clients),
      sessions_(clients),
      registry_(workers, now),
      started_(now),
      last_heartbeat_(now),
      last_had_events_(now),
      next_sample_(now) {}

void Coordinator::on_request(const Incoming& incoming, Clock::time_point now) {
  try {
    handle(incoming, now);
  } catch (const Refused& refused) {
    refuse(incoming.peer, refusal(refused));
  }
}

void Coordinator::refuse(const Peer& peer, const proto::Reply& refusal) {
  clients_.send(peer, refusal);
  if (const Session* session = sessions_.find(peer)) close(session->id);
}

void Coordinator::handle(const Incoming& incoming, Clock::time_point now) {
  proto::Request request = parse(incoming);
  Session* session = sessions_.find(incoming.peer);
  if (session != nullptr) session->last_heard = now;
  switch (request.body_case()) {
    case proto::Request::kOpen:
      if (session != nullptr) throw Refused(Cause::MALFORMED, "this connection has a stream already");
      open(incoming.peer, *request.mutable_open(), now);
      break;
    case proto::Request::kSubmit:
    case proto::Request::kPing:
      if (session == nullptr) throw Refused(Cause::NO_STREAM, "this connection has no open stream");
      if (request.has_submit()) submit(*session, *request.mutable_submit(), now);
      break;
    case proto::Request::kClose:
      if (session != nullptr) close(session->id);
      break;
    case proto::Request::kStatus: {
      proto::Reply reply = new_reply();
      *reply.mutable_status() = status(now);
      clients_.send(incoming.peer, reply);
      break;
    }
    case proto::Request::kStop:
      if (!incoming.may_stop) {
        throw Refused(Cause::FORBIDDEN,
                      "only an operator may stop this service: a key in its --operators or, if it has no keys, its own "
                      "user or root on its host");
      }
      stoppers_.insert(incoming.peer);
      was_told_to_stop_ = true;
      drain();
      break;
    case proto::Request::BODY_NOT_SET:
      throw Refused(Cause::MALFORMED, "the request asks for nothing that this service knows");
  }
}

void Coordinator::open(const Peer& peer, proto::Open& request, Clock::time_point now) {
  if (totals_.draining()) throw Refused(Cause::BUSY, "the service is stopping");
  if (std::max(sessions_.all().size(), openings_.size()) >= limits::kStreams)
    throw Refused(Cause::BUSY, fmt::format("the service has its limit of {} streams", limits::kStreams));
  if (request.priority() > limits::kHighestPriority)
    throw Refused(Cause::BAD_SETTINGS, fmt::format("a priority must lie between 1 and {}", limits::kHighestPriority));
  if (request.settings().ByteSizeLong() > limits::kSettingsBytes) {
    throw Refused(Cause::OVER_LIMIT,
                  fmt::format("the settings are larger than the limit of {} MiB", limits::kSettingsBytes >> 20));
  }
  Session& session = sessions_.open(peer, now);
  session.silent_until = now + kSilentOpening;
  session.status.set_name(printable(request.name()));
  session.status.set_priority(request.priority() == 0 ? kUsualPriority : request.priority());
  session.for_workers.set_settings(request.settings().SerializeAsString());
  session.for_workers.set_priority(session.status.priority());
  // As much again as the workers can hold waits here, so that one stream can keep them all busy.
  session.credit.add(scheduler_.total_credit(), 2);
  openings_[session.id] =
      start_detached([settings = session.for_workers.settings()] { return resolve(parse_settings(settings)); });
}

void Coordinator::finish_openings() {
  for (auto next = openings_.begin(); next != openings_.end();) {
    const auto entry = next++;
    if (!has_finished(entry->second)) continue;
    auto opening = openings_.extract(entry);
    Session* session = sessions_.find(opening.key());
    if (session == nullptr) continue;
    try {
      confirm(*session, opening.mapped().get());
    } catch (const SettingsError& error) {
      refuse(session->peer, refusal(Refused(Cause::BAD_SETTINGS, error.what())));
    }
  }
}

void Coordinator::confirm(Session& session, StreamSettings resolved) {
  session.status.set_detector(resolved.detector.name);
  session.menu = std::move(resolved.search.menu);
  for (const TriggerLine& line : session.menu) {
    if (totals_.lines_fired().size() < limits::kCountedLines) (*totals_.mutable_lines_fired())[line.name] += 0;
  }
  scheduler_.open(session.id);
  session.silent_until = {};
  spdlog::debug("stream {} opens for '{}'", session.id, session.status.name());
  proto::Reply reply = new_reply();
  put(session.credit, *reply.mutable_opened());
  clients_.send(session.peer, reply);
}

void Coordinator::submit(Session& session, proto::Events& events, Clock::time_point now) {
  const std::size_t size = events.hits().size();
  const std::optional<EventBatch> batch = batch_of(events, std::move(*events.mutable_hits()), size);
  if (!batch) throw Refused(Cause::MALFORMED, "the events' ids, hit counts, columns and bytes do not agree");
  for (int index = 0; index < events.ids_size(); ++index) {
    if (!session.load.is_within(session.credit))
      throw Refused(Cause::OVER_LIMIT, "the stream submits more than its credit");
    Event event{session.id, events.ids(index), (*batch)[index], now};
    session.load.add(event.weight());
    if (totals_.draining()) {
      session.add_result(event.id, event.weight()).mutable_not_taken();
    } else {
      scheduler_.submit(session.id, next_ticket_, event.weight(), events.suspect());
      events_.emplace(next_ticket_++, std::move(event));
    }
  }
}

void Coordinator::close(StreamId stream) {
  for (const Ticket ticket : scheduler_.close(stream)) events_.erase(ticket);
  registry_.forget(stream);
  sessions_.close(stream);
  spdlog::debug("stream {} closes", stream);
}

proto::Status Coordinator::status(Clock::time_point now) {
  proto::Status status = totals_;
  status.set_events_waiting(events_.size());
  status.set_uptime_seconds(std::chrono::duration<double>(now - started_).count());
  status.set_pid(getpid());
  registry_.describe(status);
  for (auto& [id, session] : sessions_.all()) {
    session.status.set_events_waiting(session.load.events);
    *status.add_streams() = session.status;
  }
  return status;
}

Overview Coordinator::overview(Clock::time_point now) {
  Overview overview{.status = status(now),
                    .events_queued = events_.size(),
                    .is_ready = is_ready() && registry_.alive() > 0 && !totals_.draining(),
                    .statistics = statistics_};
  for (int worker = 0; worker < registry_.size(); ++worker) {
    overview.nodes.push_back({scheduler_.events_held(worker), registry_.device_work(worker)});
    overview.events_queued -= scheduler_.events_held(worker);
  }
  for (const auto& [id, session] : sessions_.all()) overview.stream_ids.push_back(id);
  return overview;
}

void Coordinator::on_report(const Link::Packet& packet, Clock::time_point now) {
  proto::Report report;
  if (!report.ParseFromString(packet.bytes)) throw std::logic_error("a worker's report is malformed");
  const int worker = packet.rank - 1;
  if (!report.cannot_start().empty()) {
    spdlog::error("worker {}: {}", packet.rank, report.cannot_start());
    cannot_start_ = true;
  }
  if (report.wants_drain()) drain();
  if (const auto credit = registry_.note_report(worker, report, now)) scheduler_.set_ready(worker, *credit);
  for (const proto::Histogram& histogram : report.histograms()) statistics_.merge(histogram);
  for (proto::Result& result : *report.mutable_results()) {
    if (!scheduler_.finish(worker, result.id())) continue;
    if (result.has_tracks()) registry_.count_done(worker);
    answer(result.id(), result, now);
  }
}

void Coordinator::answer(Ticket ticket, proto::Result& outcome, Clock::time_point now) {
  const Event event = std::move(events_.extract(ticket).mapped());
  statistics_.note_answer(now - event.arrived, event.hits.size(), outcome);
  if (outcome.has_tracks()) {
    totals_.set_events_done(totals_.events_done() + 1);
  } else {
    totals_.set_events_failed(totals_.events_failed() + 1);
  }
  Session* session = sessions_.find(event.stream);
  if (session == nullptr) return;
  session->status.set_events_done(session->status.events_done() + (outcome.has_tracks() ? 1 : 0));
  for (FiredLines fired = outcome.tracks().fired_lines(); fired != 0; fired &= fired - 1) {
    const auto counter = totals_.mutable_lines_fired()->find(session->menu.at(std::countr_zero(fired)).name);
    if (counter != totals_.mutable_lines_fired()->end()) ++counter->second;
  }
  outcome.set_id(event.id);
  if (now >= next_sample_ && outcome.has_tracks() && !outcome.tracks().decision_only()) {
    next_sample_ = now + kBetweenSamples;
    statistics_.sample =
        std::make_shared<const SampledEvent>(SampledEvent{session->status.name(), event.hits, outcome});
  }
  session->add_result(event.id, event.weight()).Swap(&outcome);
}

void Coordinator::take_losses(Clock::time_point now) {
  last_lost_.clear();
  for (const int worker : registry_.take_lost(now)) {
    const Scheduler::Loss loss = scheduler_.lose(worker);
    totals_.set_events_resent(totals_.events_resent() + loss.requeued.size());
    last_lost_.insert(last_lost_.end(), loss.requeued.begin(), loss.requeued.end());
    for (const Ticket ticket : loss.failed) {
      proto::Result result;
      result.set_error("workers were lost again and again while they had this event alone; it is not tried again");
      answer(ticket, result, now);
    }
  }
}

void Coordinator::send_to_clients(Clock::time_point now) {
  std::optional<proto::Reply> heartbeat;
  if (now - last_heartbeat_ >= kClientHeartbeat) {
    last_heartbeat_ = now;
    heartbeat = new_reply();
    heartbeat->mutable_heartbeat()->set_draining(totals_.draining());
    std::erase_if(stoppers_, [&](const Peer& peer) { return clients_.send(peer, *heartbeat) == Delivery::kGone; });
  }
  for (const StreamId stream : sessions_.flush(heartbeat ? &*heartbeat : nullptr, now)) close(stream);
}

std::optional<Ending> Coordinator::advance(Clock::time_point now) {
  finish_openings();
  take_losses(now);
  for (const auto& [worker, ticket] : scheduler_.assign()) {
    const Event& event = events_.at(ticket);
    registry_.add_event(worker, ticket, event.hits, event.stream, sessions_.find(event.stream)->for_workers);
  }
  registry_.send_orders(now);
  send_to_clients(now);

  if (!events_.empty() || !totals_.draining()) last_had_events_ = now;
  if (cannot_start_) return Ending::kCannotStart;
  if (totals_.draining() && events_.empty() &&
      (!sessions_.has_unsent() || now - last_had_events_ > kUnreadResultsTimeout))
    return Ending::kDrained;
  if (registry_.alive() == 0) return Ending::kNoWorkers;
  return std::nullopt;
}

void Coordinator::drain() {
  if (!totals_.draining()) spdlog::info("draining {} events", events_.size());
  totals_.set_draining(true);
}

void Coordinator::finish(Ending ending) {
  registry_.send_quit();
  for (const auto& [id, session] : sessions_.all()) {
    proto::Reply reply =
        refusal(Refused(Cause::RESTARTING, ending == Ending::kDrained ? "the service has stopped"
                                                                      : "the service has lost its last worker"));
    for (const Ticket ticket : last_lost_) {
      if (const auto event = events_.find(ticket); event != events_.end() && event->second.stream == id)
        reply.mutable_refusal()->add_blamed_ids(event->second.id);
    }
    clients_.send(session.peer, reply);
  }
  if (ending != Ending::kDrained) return;
  proto::Reply stopped = new_reply();
  stopped.mutable_stopped();
  for (const Peer& peer : stoppers_) clients_.send(peer, stopped);
}

}  // namespace sagitta::master
