#include "master/first_master.hpp"

#include "master/heartbeats.hpp"

namespace sagitta::master {

std::optional<MasterEnding> FirstMaster::exchange(Coordinator& coordinator, std::optional<Ending> own,
                                                  Clock::time_point now) {
  const bool was_told_to_stop = coordinator.was_told_to_stop();
  bool has_news = said_.ready() != coordinator.is_ready() || said_.draining() != coordinator.is_draining() ||
                  said_.drained() != (own == Ending::kDrained) || (own && own != Ending::kDrained);
  bool wants_sample = false;
  while (const auto packet = link_.receive()) {
    proto::Call call;
    if (!call.ParseFromString(packet->header)) throw std::logic_error("the first master's call is malformed");
    if (call.quit())
      return MasterEnding{call.drained() ? Ending::kDrained : Ending::kFirstMasterGone, call.all_alive(),
                          was_told_to_stop};
    if (call.drain()) coordinator.drain();
    wants_sample = wants_sample || call.wants_sample();
    has_news = has_news || call.question() != said_.question() || wants_sample;
    said_.set_question(call.question());
    last_heard_ = now;
  }
  if (has_news || now >= next_report_) report(coordinator, own, wants_sample, now);
  if (own && own != Ending::kDrained) return MasterEnding{*own, false, was_told_to_stop};
  if (link_.is_broken(0) || now - last_heard_ > kStragglerWait)
    return MasterEnding{own.value_or(Ending::kFirstMasterGone), false, was_told_to_stop};
  return std::nullopt;
}

void FirstMaster::report(Coordinator& coordinator, std::optional<Ending> own, bool with_sample, Clock::time_point now) {
  next_report_ = now + kRankHeartbeat / 2;
  said_.set_announced(announced_);
  said_.set_ready(coordinator.is_ready());
  said_.set_draining(coordinator.is_draining());
  said_.set_told_to_stop(coordinator.was_told_to_stop());
  said_.set_drained(own == Ending::kDrained);
  said_.set_ended(own == Ending::kNoWorkers);
  said_.set_cannot_start(own == Ending::kCannotStart);
  proto::Standing standing = said_;
  *standing.mutable_figures() = coordinator.figures(now);
  if (const auto sample = with_sample ? coordinator.take_sample() : nullptr) *standing.mutable_sample() = *sample;
  link_.send(0, standing.SerializeAsString(), {});
}

void FirstMaster::say_cannot_start(Link& link) {
  proto::Standing standing;
  standing.set_cannot_start(true);
  standing.mutable_figures()->mutable_status()->add_masters();
  link.send(0, standing.SerializeAsString(), {});
}

}  // namespace sagitta::master
