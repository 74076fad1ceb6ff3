#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "proto/sagitta.pb.h"

namespace sagitta::master {

/// What a device does: it works, no stream is open, or it waits for a hop.
enum class Activity : std::uint8_t { kBusy, kNoStream, kFeeder, kResults, kMaster, kLink };
inline constexpr std::array kActivityNames{"busy", "no_stream", "feeder", "results", "master", "link"};

/// A stretch of the master's time, in seconds.
struct Turn {
  double worked = 0, slept = 0;
  Activity shortage = Activity::kNoStream;  ///< why it had no more events to hand out
};

/// Tells what one worker's devices have waited for. The worker measures how long they were idle. The master knows when
/// it had given them too few events, and why; in the rest of that time events or results were on the link. While the
/// master's own thread works, the wait is for it.
class DeviceTime {
 public:
  void note_turn(const Turn& turn, int devices, int events_held);
  /// The worker's totals since its start.
  void note_report(double uptime_seconds, double busy_seconds, int devices);
  void describe(proto::WorkerStatus& status) const;

 private:
  using Seconds = std::array<double, kActivityNames.size()>;

  Seconds total_{}, recent_{};
  double uptime_ = 0, busy_ = 0;
  /// Since the last report.
  struct {
    Seconds without_event{};
    double with_event = 0;
    double with_event_while_working = 0;
  } seen_;
};

/// The share of the time of all devices that goes to each activity: lately, or since the start.
std::map<std::string, double> device_shares(const proto::Status& status, bool is_recent);

}  // namespace sagitta::master
