#include "master/other_masters.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <functional>

#include "master/heartbeats.hpp"
#include "master/statistics.hpp"

namespace sagitta::master {

OtherMasters::OtherMasters(Link* link, Clock::time_point now)
    : link_(link), members_(link != nullptr ? link->members() : 0), started_(now) {
  for (int index = 0; index < size(); ++index) {
    members_[index].last_heard = now + kStragglerWait - kRankSilence;
    members_[index].last_sent = now;
    members_[index].standing.mutable_figures()->mutable_status()->add_masters()->set_rank(index + 1);
  }
}

std::shared_ptr<const proto::Sample> OtherMasters::exchange(bool is_draining, Clock::time_point now) {
  if (members_.empty()) return nullptr;
  std::shared_ptr<const proto::Sample> sample;
  while (const auto packet = link_->receive()) {
    Member& member = members_[packet->rank - 1];
    if (!member.standing.ParseFromString(packet->header)) throw std::logic_error("a master's report is malformed");
    if (member.standing.has_sample()) sample.reset(member.standing.release_sample());
    if (std::exchange(member.is_lost, false)) spdlog::info("master {} is back", packet->rank);
    member.last_heard = now;
  }
  const auto sampled = (now - started_) / std::chrono::seconds(1) % size();
  for (int index = 0; index < size(); ++index) {
    Member& member = members_[index];
    if (!member.is_lost &&
        (now - member.last_heard > kRankSilence || member.standing.ended() || link_->is_broken(index + 1)))
      lose(index);
    proto::Call& call = member.last_call;
    const bool has_news = call.question() != question_ || call.drain() != is_draining;
    // Messages to a dead rank would pile up in MPI for good.
    if (member.is_lost || (!has_news && now - member.last_sent < kRankHeartbeat)) continue;
    call.set_question(question_);
    call.set_drain(is_draining);
    call.set_wants_sample(index == sampled);
    link_->send(index + 1, call.SerializeAsString(), {});
    member.last_sent = now;
  }
  return sample;
}

void OtherMasters::lose(int index) {
  members_[index].is_lost = true;
  proto::Figures& figures = *members_[index].standing.mutable_figures();
  proto::Status& status = *figures.mutable_status();
  spdlog::warn("master {} on {} is lost, with its workers", index + 1, status.masters(0).host());
  status.mutable_masters(0)->set_lost(true);
  for (proto::WorkerStatus& worker : *status.mutable_workers()) worker.set_lost(true);
  for (proto::Figures::Node& node : *figures.mutable_nodes()) node.clear_events_held();
  status.clear_streams();
  status.clear_events_waiting();
  figures.clear_events_queued();
}

void OtherMasters::send_quit(bool is_drained, bool all_alive) {
  proto::Call call;
  call.set_quit(true);
  call.set_drained(is_drained);
  call.set_all_alive(all_alive);
  for (int index = 0; index < size(); ++index) link_->send(index + 1, call.SerializeAsString(), {});
}

bool OtherMasters::has_lost_any() const { return std::ranges::any_of(members_, &Member::is_lost); }

bool OtherMasters::any(bool (proto::Standing::*says)() const) const {
  return std::ranges::any_of(members_, says, &Member::standing);
}

bool OtherMasters::all(bool (proto::Standing::*say)() const) const {
  return std::ranges::all_of(members_,
                             [&](const Member& member) { return member.is_lost || std::invoke(say, member.standing); });
}

bool OtherMasters::all_have_answered() const {
  return std::ranges::all_of(
      members_, [&](const Member& member) { return member.is_lost || member.standing.question() == question_; });
}

int OtherMasters::workers() const {
  int count = 0;
  for (const Member& member : members_) count += member.standing.figures().status().workers_size();
  return count;
}

int OtherMasters::workers_alive() const {
  std::ptrdiff_t lost = 0;
  for (const Member& member : members_)
    lost += std::ranges::count_if(member.standing.figures().status().workers(), &proto::WorkerStatus::lost);
  return workers() - static_cast<int>(lost);
}

void OtherMasters::describe(proto::Figures& figures) const {
  for (const Member& member : members_) add(member.standing.figures(), figures);
}

void OtherMasters::announce(proto::Opened& opened) const {
  for (const Member& member : members_) {
    if (!member.standing.announced().empty() && !member.standing.ended())
      opened.add_masters(member.standing.announced());
  }
}

}  // namespace sagitta::master
