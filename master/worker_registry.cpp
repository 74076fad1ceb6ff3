#include "master/worker_registry.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "master/heartbeats.hpp"

namespace sagitta::master {
namespace {

using namespace std::chrono_literals;

constexpr auto kStartUp = 60s;  // several GPUs take seconds each to open
/// Beyond this a message gains nothing by growing, and its first event waits for its last.
constexpr std::size_t kLargestOrder = std::size_t{256} << 10;

}  // namespace

WorkerRegistry::WorkerRegistry(Link& link, Clock::time_point now) : link_(link), members_(link.members()) {
  for (int worker = 0; worker < size(); ++worker) {
    members_[worker].status.set_rank(link.job_rank(worker + 1));
    members_[worker].status.set_master(link.job_rank(0));
    members_[worker].last_heard = members_[worker].last_sent = now;
  }
}

std::optional<Load> WorkerRegistry::note_report(int worker, const proto::Report& report, Clock::time_point now) {
  Member& member = members_[worker];
  proto::WorkerStatus& status = member.status;
  const bool was_lost = status.lost();
  member.last_heard = now;
  status.set_lost(false);
  status.set_result_messages(status.result_messages() + (report.results_size() > 0 ? 1 : 0));
  if (was_lost) spdlog::info("worker {} is back", status.rank());
  for (const StreamId stream : report.mapped_streams()) {
    if (member.known_streams.contains(stream)) member.mapped_streams.insert(stream);
  }
  if (report.devices_size() > 0) {
    *member.node.mutable_devices() = report.devices();
    double busy = 0;
    for (const proto::DeviceWork& work : report.devices()) busy += work.busy_seconds();
    member.time.note_report(report.uptime_seconds(), busy, report.devices_size());
  }
  if (report.has_node()) {
    member.has_reported = true;
    member.credit = load_of(report.credit());
    status.clear_devices();
    status.MergeFrom(report.node());
    spdlog::info("worker {} on {} has {}", status.rank(), status.host(), fmt::join(status.devices(), ", "));
  }
  return member.has_reported && (was_lost || report.has_node()) ? std::optional(member.credit) : std::nullopt;
}

std::vector<int> WorkerRegistry::take_lost(Clock::time_point now) {
  const auto start_up = std::ranges::any_of(members_, &Member::has_reported) ? kStragglerWait : kStartUp;
  std::vector<int> lost;
  for (int worker = 0; worker < size(); ++worker) {
    Member& member = members_[worker];
    const bool is_silent = now - member.last_heard > (member.has_reported ? kRankSilence : start_up);
    if (member.status.lost() || (!is_silent && !link_.is_broken(worker + 1))) continue;
    spdlog::warn("worker {} on {} is lost", member.status.rank(), member.status.host());
    member.status.set_lost(true);
    lost.push_back(worker);
  }
  return lost;
}

bool WorkerRegistry::all_reported() const {
  return std::ranges::all_of(members_,
                             [](const Member& member) { return member.has_reported || member.status.lost(); });
}

int WorkerRegistry::alive() const {
  return static_cast<int>(std::ranges::count_if(members_, [](const Member& member) { return !member.status.lost(); }));
}

void WorkerRegistry::note_turn(const Turn& turn, const Scheduler& scheduler) {
  for (int worker = 0; worker < size(); ++worker) {
    Member& member = members_[worker];
    member.time.note_turn(turn, member.status.devices_size(), static_cast<int>(scheduler.events_held(worker)));
  }
}

void WorkerRegistry::describe(const Scheduler& scheduler, proto::Figures& figures) const {
  for (int worker = 0; worker < size(); ++worker) {
    const Member& member = members_[worker];
    member.time.describe(*figures.mutable_status()->add_workers() = member.status);
    (*figures.add_nodes() = member.node).set_events_held(scheduler.events_held(worker));
    figures.set_events_queued(figures.events_queued() - scheduler.events_held(worker));
  }
}

void WorkerRegistry::add_event(int worker, WireEvent event, const Session& session) {
  Member& member = members_[worker];
  if (member.known_streams.insert(session.id).second)
    (*member.order.mutable_new_streams())[session.id] = session.for_workers;
  if (!member.mapped_streams.contains(session.id))
    event = {event.id, event.shape, {}, event.hits_in(session.memory.get())};
  member.order.add_streams(session.id);
  member.payload_bytes += event.bytes.view.size();
  put(std::move(event), *member.order.mutable_events(), member.payload);
  if (member.payload_bytes > kLargestOrder) send(worker);
}

void WorkerRegistry::forget(StreamId stream) {
  for (Member& member : members_) {
    member.mapped_streams.erase(stream);
    if (member.known_streams.erase(stream) > 0) member.order.add_closed_streams(stream);
  }
}

void WorkerRegistry::send(int worker) {
  Member& member = members_[worker];
  link_.send(worker + 1, member.order.SerializeAsString(), std::exchange(member.payload, {}));
  member.order.Clear();
  member.payload_bytes = 0;
}

void WorkerRegistry::send_orders(Clock::time_point now) {
  for (int worker = 0; worker < size(); ++worker) {
    Member& member = members_[worker];
    const bool has_news = member.order.has_events() || member.order.closed_streams_size() > 0;
    // Messages to a dead rank would pile up in MPI for good.
    if (member.status.lost() || (!has_news && now - member.last_sent < kRankHeartbeat)) continue;
    send(worker);
    member.last_sent = now;
  }
}

void WorkerRegistry::send_quit(bool all_alive) {
  for (int worker = 0; worker < size(); ++worker) {
    members_[worker].order.set_quit(true);
    members_[worker].order.set_all_alive(all_alive);
    send(worker);
  }
}

}  // namespace sagitta::master
