#include "master/device_time.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sagitta::master {
namespace {

constexpr double kRecentSeconds = 5;

constexpr std::size_t index_of(Activity activity) { return static_cast<std::size_t>(activity); }

}  // namespace

void DeviceTime::note_turn(const Turn& turn, int devices, int events_held) {
  const int supplied = std::min(devices, events_held);
  const Activity while_working = turn.shortage == Activity::kNoStream ? Activity::kNoStream : Activity::kMaster;
  seen_.without_event[index_of(turn.shortage)] += (devices - supplied) * turn.slept;
  seen_.without_event[index_of(while_working)] += (devices - supplied) * turn.worked;
  seen_.with_event += supplied * (turn.worked + turn.slept);
  seen_.with_event_while_working += supplied * turn.worked;
}

void DeviceTime::note_report(double uptime_seconds, double busy_seconds, int devices) {
  const double elapsed = uptime_seconds - uptime_;
  const double busy = std::min(busy_seconds - busy_, elapsed * devices);
  const double idle = elapsed * devices - busy;
  const double without_event = std::reduce(seen_.without_event.begin(), seen_.without_event.end());
  const double on_the_way = without_event > 0 ? std::clamp(idle - without_event, 0.0, seen_.with_event) : idle;
  const double working_share = seen_.with_event > 0 ? seen_.with_event_while_working / seen_.with_event : 0;

  Seconds spent = seen_.without_event;
  // A core without an event may have helped another, so what the worker has measured sets the scale.
  for (double& seconds : spent) seconds *= without_event > 0 ? (idle - on_the_way) / without_event : 0;
  spent[index_of(Activity::kBusy)] = busy;
  spent[index_of(Activity::kMaster)] += on_the_way * working_share;
  spent[index_of(seen_.with_event > 0 ? Activity::kLink : Activity::kNoStream)] += on_the_way * (1 - working_share);
  for (std::size_t activity = 0; activity < spent.size(); ++activity) {
    total_[activity] += spent[activity];
    recent_[activity] = recent_[activity] * std::exp(-elapsed / kRecentSeconds) + spent[activity];
  }
  uptime_ = uptime_seconds;
  busy_ = busy_seconds;
  seen_ = {};
}

void DeviceTime::describe(proto::WorkerStatus& status) const {
  for (std::size_t activity = 0; activity < total_.size(); ++activity) {
    (*status.mutable_device_seconds())[kActivityNames[activity]] = total_[activity];
    (*status.mutable_recent_device_seconds())[kActivityNames[activity]] = recent_[activity];
  }
}

std::map<std::string, double> device_shares(const proto::Status& status, bool is_recent) {
  std::map<std::string, double> shares;
  double sum = 0;
  for (const char* name : kActivityNames) {
    double& share = shares[name];
    for (const proto::WorkerStatus& worker : status.workers()) {
      const auto& seconds = is_recent ? worker.recent_device_seconds() : worker.device_seconds();
      if (seconds.contains(name) && !(is_recent && worker.lost())) share += seconds.at(name);
    }
    sum += share;
  }
  for (auto& [name, share] : shares) share = sum > 0 ? share / sum : 0;
  return shares;
}

}  // namespace sagitta::master
