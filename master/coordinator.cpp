#include "master/coordinator.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <bit>

#include "common/event/limits.hpp"
#include "common/system/detached.hpp"
#include "common/system/printable.hpp"
#include "common/wire/result_message.hpp"
#include "common/wire/settings_message.hpp"
#include "io/load_settings.hpp"
#include "master/requests.hpp"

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

/// A master that is slower to answer is in the status as of its last report.
constexpr auto kLongestQuestion = 500ms;
constexpr std::size_t kMostAskers = 1000;

/// A slot is three times its event, and a feeder keeps some until it has written their results. Only pages that are
/// used become memory. A feeder that finds no slot sends frames.
std::size_t memory_for(const Load& credit) {
  constexpr std::size_t kLargeEvent = std::size_t{4} << 20;
  return std::min(4 * (credit.bytes + credit.events * kLargeEvent), std::size_t{16} << 30);
}

}  // namespace

Coordinator::Coordinator(ClientPort& clients, Link& workers, Clock::time_point now, MasterConfig config,
                         std::string endpoint)
    : clients_(clients),
      config_(std::move(config)),
      endpoint_(std::move(endpoint)),
      sessions_(clients, config_.rank + 1, config_.masters != nullptr ? config_.masters->members() + 1 : 1),
      registry_(workers, now),
      others_(config_.rank == 0 ? config_.masters : nullptr, now),
      started_(now),
      last_heartbeat_(now),
      last_had_events_(now),
      next_sample_(now) {}

void Coordinator::on_request(Incoming incoming, Clock::time_point now) {
  try {
    handle(incoming, now);
  } catch (const Refused& refused) {
    refuse(incoming.peer, refused.reply());
  }
}

void Coordinator::refuse(const Peer& peer, const proto::Reply& refusal) {
  clients_.send(peer, refusal);
  if (const Session* session = sessions_.find(peer)) close(session->id);
}

void Coordinator::handle(Incoming& incoming, Clock::time_point now) {
  proto::Request request = parse_request(incoming);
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
      if (request.has_submit())
        submit(*session, take_events(*request.mutable_submit(), std::move(incoming.payload), session->memory.get()),
               request.submit().suspect(), now);
      break;
    case proto::Request::kClose:
      if (session != nullptr) close(session->id);
      break;
    case proto::Request::kStatus:
      if (others_.size() > 0 && next_askers_.size() < kMostAskers) return next_askers_.push_back(incoming.peer);
      answer_status({incoming.peer}, now);
      break;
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
  if (is_draining_) throw Refused(Cause::BUSY, "the service is stopping");
  if (std::max(sessions_.all().size(), openings_.size()) >= limits::kStreams)
    throw Refused(Cause::BUSY, fmt::format("the service has its limit of {} streams", limits::kStreams));
  if (request.service() != 0 && request.service() != config_.service)
    throw Refused(Cause::NO_STREAM, "this master is of another service, or of another start of it");
  check_limits(request);
  Session& session = sessions_.open(peer, now);
  session.silent_until = now + kSilentOpening;
  session.status.set_name(printable(request.name()));
  session.status.set_priority(request.priority() == 0 ? kUsualPriority : request.priority());
  session.for_workers.set_settings(request.settings().SerializeAsString());
  session.for_workers.set_priority(session.status.priority());
  // As much again as the workers can hold waits here, so that one stream can keep them all busy.
  session.credit.add(scheduler_.total_credit(), 2);
  session.feeder = request.feeder();
  session.is_packed = request.packed();
  if (proto::Memory offer; config_.shares_memory && request.packed() && request.host() == host_identity()) {
    session.memory = memory_server_.create(memory_for(session.credit), offer);
    if (session.memory) *session.for_workers.mutable_memory() = offer;
  }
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
      refuse(session->peer, Refused(Cause::BAD_SETTINGS, error.what()).reply());
    }
  }
}

void Coordinator::confirm(Session& session, StreamSettings resolved) {
  session.status.set_detector(resolved.detector.name);
  session.menu = std::move(resolved.search.menu);
  auto& lines = *totals_.mutable_status()->mutable_lines_fired();
  for (const TriggerLine& line : session.menu) {
    if (lines.size() < limits::kCountedLines) lines[line.name] += 0;
  }
  scheduler_.open(session.id);
  session.silent_until = {};
  spdlog::debug("stream {} opens for '{}'", session.id, session.status.name());
  proto::Reply reply = new_reply();
  proto::Opened& opened = *reply.mutable_opened();
  put(session.credit, opened);
  opened.set_service(config_.service);
  others_.announce(opened);
  if (session.memory) *opened.mutable_memory() = session.for_workers.memory();
  clients_.send(session.peer, reply);
}

void Coordinator::submit(Session& session, std::vector<WireEvent> events, bool are_suspects, Clock::time_point now) {
  for (WireEvent& event : events) {
    if (!session.load.is_within(session.credit))
      throw Refused(Cause::OVER_LIMIT, "the stream submits more than its credit");
    const std::size_t weight = weight_of(event.shape);
    session.load.add(weight);
    if (event.slot.size > 0) session.status.set_shared_memory(true);
    if (is_draining_) {
      proto::Result result;
      result.set_id(event.id);
      result.mutable_not_taken();
      session.add_result(std::move(result), {}, weight);
    } else {
      scheduler_.submit(session.id, next_ticket_, weight, are_suspects);
      events_.emplace(next_ticket_++, Event{std::move(event), session.id, now});
    }
  }
}

void Coordinator::close(StreamId stream) {
  for (const Ticket ticket : scheduler_.close(stream)) events_.erase(ticket);
  registry_.forget(stream);
  sessions_.close(stream);
  spdlog::debug("stream {} closes", stream);
}

proto::Figures Coordinator::figures(Clock::time_point now) {
  proto::Figures figures = totals_;
  proto::Status& status = *figures.mutable_status();
  status.set_events_waiting(events_.size());
  status.set_uptime_seconds(std::chrono::duration<double>(now - started_).count());
  status.set_draining(is_draining_);
  status.set_pid(getpid());
  proto::MasterStatus& own = *status.add_masters();
  own.set_rank(config_.rank);
  own.set_host(host_name());
  own.set_pid(status.pid());
  own.set_endpoint(endpoint_);
  own.set_events_done(status.events_done());
  figures.set_events_queued(events_.size());
  registry_.describe(scheduler_, figures);
  for (auto& [id, session] : sessions_.all()) {
    session.status.set_events_waiting(session.load.events);
    *status.add_streams() = session.status;
    figures.add_stream_ids(id);
    figures.add_feeders(session.feeder);
  }
  others_.describe(figures);
  return figures;
}

Overview Coordinator::overview(Clock::time_point now) {
  return {figures(now), is_ready() && registry_.alive() > 0 && !is_draining_, sample_};
}

void Coordinator::answer_status(const std::vector<Peer>& peers, Clock::time_point now) {
  proto::Reply reply = new_reply();
  *reply.mutable_status() = figures(now).status();
  for (const Peer& peer : peers) clients_.send(peer, reply);
}

void Coordinator::hear_other_masters(Clock::time_point now) {
  if (askers_.empty() && !next_askers_.empty()) {
    askers_.swap(next_askers_);
    asked_ = now;
    others_.ask();
  }
  if (auto sample = others_.exchange(is_draining_, now)) sample_ = std::move(sample);
  if (others_.any(&proto::Standing::draining)) drain();
  if (!askers_.empty() && (others_.all_have_answered() || now - asked_ > kLongestQuestion))
    answer_status(std::exchange(askers_, {}), now);
}

void Coordinator::note_turn(Clock::duration worked, Clock::duration slept) {
  using Seconds = std::chrono::duration<double>;
  const Activity with_streams = sessions_.has_unsent() ? Activity::kResults : Activity::kFeeder;
  registry_.note_turn(
      {Seconds(worked).count(), Seconds(slept).count(), sessions_.all().empty() ? Activity::kNoStream : with_streams},
      scheduler_);
}

void Coordinator::on_report(Link::Packet packet, Clock::time_point now) {
  proto::Report report;
  if (!report.ParseFromString(packet.header)) throw std::logic_error("a worker's report is malformed");
  const int worker = packet.rank - 1;
  if (!report.cannot_start().empty()) {
    spdlog::error("worker {}: {}", registry_.rank_of(worker), report.cannot_start());
    cannot_start_ = true;
  }
  if (report.wants_drain()) drain();
  if (const auto credit = registry_.note_report(worker, report, now)) scheduler_.set_ready(worker, *credit);
  for (const proto::Histogram& histogram : report.histograms()) add(histogram, totals_);
  for (proto::Result& result : *report.mutable_results()) {
    auto lists = packet.payload.take(result.in_slot() ? 0 : packed_size(result));
    if (!lists) throw std::logic_error("a worker's report lacks a result's lists");
    if (!scheduler_.finish(worker, result.id())) continue;
    if (result.has_tracks()) registry_.count_done(worker);
    answer(std::move(result), *std::move(lists), now);
  }
}

/// The result has its event's ticket for an id.
void Coordinator::answer(proto::Result result, SharedBytes lists, Clock::time_point now) {
  const Event event = std::move(events_.extract(result.id()).mapped());
  count_answer(now - event.arrived, event.shape.hits, result, totals_);
  Session& session = *sessions_.find(event.stream);
  session.status.set_events_done(session.status.events_done() + (result.has_tracks() ? 1 : 0));
  auto& lines = *totals_.mutable_status()->mutable_lines_fired();
  for (FiredLines fired = result.tracks().fired_lines(); fired != 0; fired &= fired - 1) {
    if (const auto counter = lines.find(session.menu.at(std::countr_zero(fired)).name); counter != lines.end())
      ++counter->second;
  }
  result.set_id(event.id);
  result.set_slot_spent(event.was_on_lost_worker && event.slot.size > 0);
  if (config_.takes_samples && now >= next_sample_ && result.has_tracks() && !result.tracks().decision_only()) {
    next_sample_ = now + kBetweenSamples;
    keep_sample(session, event, result, lists);
  }
  session.add_result(std::move(result), std::move(lists), weight_of(event.shape));
}

/// It is a copy, since the feeder will use the slot again.
void Coordinator::keep_sample(const Session& session, const WireEvent& event, const proto::Result& result,
                              const SharedBytes& lists) {
  auto sample = std::make_shared<proto::Sample>();
  sample->set_stream(session.status.name());
  sample->set_hit_count(event.shape.hits);
  sample->set_columns(event.shape.columns);
  *sample->mutable_hits() = event.hits_in(session.memory.get()).view;
  *sample->mutable_result() = result;
  *sample->mutable_lists() =
      result.in_slot() ? session.memory->bytes(event.room()).view.substr(0, packed_size(result)) : lists.view;
  sample_ = std::move(sample);
}

void Coordinator::take_losses(Clock::time_point now) {
  last_lost_.clear();
  for (const int worker : registry_.take_lost(now)) {
    const Scheduler::Loss loss = scheduler_.lose(worker);
    totals_.mutable_status()->set_events_resent(totals_.status().events_resent() + loss.requeued.size());
    last_lost_.append_range(loss.requeued);
    for (const Ticket ticket : loss.requeued) events_.at(ticket).was_on_lost_worker = true;
    for (const Ticket ticket : loss.failed) {
      events_.at(ticket).was_on_lost_worker = true;
      proto::Result result;
      result.set_id(ticket);
      result.set_error("workers were lost again and again while they had this event alone; it is not tried again");
      answer(std::move(result), {}, now);
    }
  }
}

void Coordinator::send_to_clients(Clock::time_point now) {
  std::optional<proto::Reply> heartbeat;
  if (now - last_heartbeat_ >= kClientHeartbeat) {
    last_heartbeat_ = now;
    heartbeat = new_reply();
    heartbeat->mutable_heartbeat()->set_draining(is_draining_);
    std::erase_if(stoppers_, [&](const Peer& peer) { return clients_.send(peer, *heartbeat) == Delivery::kGone; });
  }
  for (const StreamId stream : sessions_.flush(heartbeat ? &*heartbeat : nullptr, now)) close(stream);
}

std::optional<Ending> Coordinator::advance(Clock::time_point now) {
  finish_openings();
  memory_server_.answer_requests();
  hear_other_masters(now);
  take_losses(now);
  for (const auto& [worker, ticket] : scheduler_.assign()) {
    const Event& event = events_.at(ticket);
    WireEvent sent{ticket, event.shape, event.slot, event.bytes};
    // Two workers must not write to one room.
    if (event.was_on_lost_worker && sent.slot.size > 0) sent.slot.size = sent.shape.bytes();
    registry_.add_event(worker, std::move(sent), *sessions_.find(event.stream));
  }
  registry_.send_orders(now);
  send_to_clients(now);

  if (!events_.empty() || !is_draining_) last_had_events_ = now;
  if (cannot_start_ || others_.any(&proto::Standing::cannot_start)) return Ending::kCannotStart;
  if (is_draining_ && events_.empty() && others_.all(&proto::Standing::drained) &&
      (!sessions_.has_unsent() || now - last_had_events_ > kUnreadResultsTimeout))
    return Ending::kDrained;
  if (registry_.alive() == 0 && !(is_draining_ && events_.empty() && others_.size() > 0)) return Ending::kNoWorkers;
  return std::nullopt;
}

void Coordinator::drain() {
  if (!is_draining_) spdlog::info("draining {} events", events_.size());
  is_draining_ = true;
}

void Coordinator::finish(const MasterEnding& ending) {
  const bool is_drained = ending.why == Ending::kDrained;
  registry_.send_quit(ending.all_alive);
  others_.send_quit(is_drained, ending.all_alive);
  const char* const failure =
      ending.why == Ending::kNoWorkers ? "the master has lost its last worker" : "the service has ended";
  for (const auto& [id, session] : sessions_.all()) {
    proto::Reply reply = Refused(Cause::RESTARTING, is_drained ? "the service has stopped" : failure).reply();
    for (const Ticket ticket : last_lost_) {
      if (const auto event = events_.find(ticket); event != events_.end() && event->second.stream == id)
        reply.mutable_refusal()->add_blamed_ids(event->second.id);
    }
    clients_.send(session.peer, reply);
  }
  if (!is_drained) return;
  proto::Reply stopped = new_reply();
  stopped.mutable_stopped();
  for (const Peer& peer : stoppers_) clients_.send(peer, stopped);
}

}  // namespace sagitta::master
