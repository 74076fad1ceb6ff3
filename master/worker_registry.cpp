#include "master/worker_registry.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/wire/convert.hpp"
#include "common/wire/work_order.hpp"

namespace sagitta::master {
namespace {

using namespace std::chrono_literals;

constexpr auto kWorkerHeartbeat = 500ms;
/// Twelve of a worker's heartbeats. Open MPI 4.1 never reports a death, and no version a stopped rank.
constexpr auto kSilence = 3s;
constexpr auto kStartUp = 60s;  // several GPUs take seconds each to open
/// Beyond this a message gains nothing by growing, and its first event waits for its last.
constexpr std::size_t kLargestOrder = std::size_t{256} << 10;

}  // namespace

WorkerRegistry::WorkerRegistry(Link& link, Clock::time_point now) : link_(link), members_(link.workers()) {
  for (int worker = 0; worker < size(); ++worker) {
    members_[worker].status.set_rank(worker + 1);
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
  if (report.devices_size() > 0) member.work.assign(report.devices().begin(), report.devices().end());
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
  // Those that are ready must not wait for a straggler longer than feeders do. It can still join later.
  const auto start_up = std::ranges::any_of(members_, &Member::has_reported) ? kStartUp / 6 : kStartUp;
  std::vector<int> lost;
  for (int worker = 0; worker < size(); ++worker) {
    Member& member = members_[worker];
    const bool is_silent = now - member.last_heard > (member.has_reported ? kSilence : start_up);
    if (member.status.lost() || (!is_silent && !link_.is_broken(worker + 1))) continue;
    spdlog::warn("worker {} on {} is lost", worker + 1, member.status.host());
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

void WorkerRegistry::describe(proto::Status& status) const {
  for (const Member& member : members_) *status.add_workers() = member.status;
}

void WorkerRegistry::add_event(int worker, Ticket ticket, const HitColumns& hits, StreamId stream,
                               const proto::Stream& details) {
  proto::Order& order = members_[worker].order;
  if (members_[worker].known_streams.insert(stream).second) (*order.mutable_new_streams())[stream] = details;
  order.add_streams(stream);
  order.mutable_events()->add_ids(ticket);
  members_[worker].batch.add(hits);
  if (members_[worker].batch.bytes() > kLargestOrder) send(worker);
}

void WorkerRegistry::forget(StreamId stream) {
  for (Member& member : members_) {
    if (member.known_streams.erase(stream) > 0) member.order.add_closed_streams(stream);
  }
}

void WorkerRegistry::send(int worker) {
  link_.send(worker + 1, seal_order(std::exchange(members_[worker].batch, {}), members_[worker].order));
  members_[worker].order.Clear();
}

void WorkerRegistry::send_orders(Clock::time_point now) {
  for (int worker = 0; worker < size(); ++worker) {
    Member& member = members_[worker];
    const bool has_news = member.order.has_events() || member.order.closed_streams_size() > 0;
    // Messages to a dead rank would pile up in MPI for good.
    if (member.status.lost() || (!has_news && now - member.last_sent < kWorkerHeartbeat)) continue;
    send(worker);
    member.last_sent = now;
  }
}

void WorkerRegistry::send_quit() {
  for (int worker = 0; worker < size(); ++worker) {
    members_[worker].order.set_quit(true);
    members_[worker].order.set_all_alive(alive() == size());
    send(worker);
  }
}

}  // namespace sagitta::master
