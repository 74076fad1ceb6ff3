#include "worker/worker.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <unordered_map>

#include "common/system/host.hpp"
#include "common/system/patience.hpp"
#include "common/system/signals.hpp"
#include "common/system/watchdog.hpp"
#include "common/wire/convert.hpp"
#include "common/wire/order.hpp"
#include "worker/node.hpp"
#include "worker/track_histograms.hpp"

namespace sagitta::worker {
namespace {

using namespace std::chrono_literals;

constexpr auto kHeartbeat = 250ms;
constexpr auto kMasterSilence = 10s;
/// A device that ignores its budget by this much cannot be stopped, except with the process.
constexpr auto kHungDevice = 10s;

/// About 2 MB. A GPU's whole batch in one message would fit no cache, and its pages would be fresh each time.
constexpr std::size_t kTracksPerReport = 15'000;

using PlanOrError = std::variant<std::shared_ptr<const tracking::Plan>, EventError>;

PlanOrError make_plan(const std::string& serialised) {
  proto::Settings settings;
  settings.ParseFromString(serialised);
  try {
    auto [detector, search] = resolve(settings);
    return std::make_shared<const tracking::Plan>(std::move(detector), search);
  } catch (const SettingsError& error) {
    return EventError(error.what());
  }
}

class Worker {
 public:
  Worker(Link& link, const WorkerConfig& config)
      : link_(link),
        cores_(config.core_share),
        budget_(std::chrono::duration_cast<Clock::duration>(config.event_budget)),
        is_monitored_(config.is_monitored) {
    try {
      const DeviceChoice choice = config.choose_devices(cores_.count());
      if (!choice.remark.empty()) spdlog::info("{}", choice.remark);
      node_.emplace(choice.openers, cores_, link.wakeup());
    } catch (const SettingsError& error) {
      report_.set_cannot_start(error.what());
    }
  }

  Ending run() {
    Watchdog watchdog(kMasterSilence, "a worker is stuck inside MPI and ends", EXIT_FAILURE);
    AwakeClock clock;
    for (auto now = clock.now(), last_heard = now, last_sent = now - kHeartbeat, last_traffic = now;; watchdog.feed()) {
      const auto before = std::exchange(now, clock.now());
      while (auto packet = link_.receive()) {
        const auto bytes = std::make_shared<const std::string>(std::move(packet->bytes));
        const proto::Order order = order_in(*bytes);
        if (order.quit()) return order.all_alive() ? Ending::kAllAlive : Ending::kSomeLost;
        last_heard = now;
        if (order.has_events()) last_traffic = now;
        obey(order, bytes, watchdog);
      }
      if (link_.is_broken(0) || now - last_heard > kMasterSilence) return Ending::kMasterLost;
      if (node_) tend_devices(*node_, now - before);
      if (report_.results_size() > 0 || link_.is_transferring()) last_traffic = now;
      if (report_.results_size() > 0 || now - last_sent >= kHeartbeat) {
        if (is_monitored_ && now >= next_statistics_) add_statistics(now);
        send_report();
        last_sent = now;
      }
      link_.wakeup().wait(link_.needs_polling() ? poll_interval(now - last_traffic) : 20ms);
    }
  }

 private:
  void send_report() {
    report_.set_wants_drain(stop_requested());
    link_.send(0, report_.SerializeAsString());
    report_.Clear();
    reported_tracks_ = 0;
  }

  void obey(const proto::Order& order, const std::shared_ptr<const std::string>& bytes, Watchdog& watchdog) {
    for (const auto& [stream, settings] : order.new_streams()) {
      // Feeders come and go with the same settings, and a GPU batches only events of one plan.
      if (settings != last_settings_) last_plan_ = make_plan(last_settings_ = settings);
      plans_.insert_or_assign(stream, last_plan_);
      link_.send(0, "");  // a heartbeat, since many large plans take long
      watchdog.feed();
    }
    const proto::Events& events = order.events();

    std::vector<Task> tasks;
    std::string_view rest = *bytes;
    for (int event = 0; event < order.events().ids_size(); ++event) {
      const std::string_view hits = rest.substr(0, events.hit_counts(event) * kBytesPerHit);
      rest.remove_prefix(hits.size());
      const PlanOrError& plan = plans_.at(order.streams(event));
      if (const auto* error = std::get_if<EventError>(&plan)) {
        put(Answer{events.ids(event), *error}, *report_.add_results());
      } else {
        tasks.push_back({events.ids(event), std::get<0>(plan), columns_in(hits), bytes});
      }
    }
    if (node_) node_->submit(std::move(tasks));
    for (const std::uint64_t stream : order.closed_streams()) plans_.erase(stream);
  }

  void tend_devices(Node& node, Clock::duration elapsed) {
    if (node.charge_time(elapsed, budget_) > budget_ + kHungDevice) {
      spdlog::critical("a device does not return; this worker ends");
      std::_Exit(EXIT_FAILURE);
    }
    for (const Answer& answer : node.gather()) {
      if (reported_tracks_ > kTracksPerReport) send_report();
      put(answer, *report_.add_results());
      if (const auto* found = std::get_if<Reconstruction>(&answer.outcome)) {
        reported_tracks_ += found->tracks.size();
        if (is_monitored_) histograms_.add(found->tracks);
      }
    }
    if (const int retired = node.devices_retired(); retired != std::exchange(retired_, retired)) {
      proto::WorkerStatus& status = *report_.mutable_node();
      status.set_host(host_name());
      status.set_pid(getpid());
      status.set_devices_retired(retired);
      for (const std::string& name : node.device_names()) status.add_devices(name);
      put(node.credit(), *report_.mutable_credit());
    }
  }

  void add_statistics(Clock::time_point now) {
    next_statistics_ = now + kHeartbeat;
    histograms_.move_to(report_);
    if (!node_) return;
    for (const auto& [events, busy, detours] : node_->device_work()) {
      proto::DeviceWork& work = *report_.add_devices();
      work.set_events(events);
      work.set_events_redone(detours.events_redone);
      work.set_batches_split(detours.batches_split);
      work.set_events_on_cpu(detours.events_on_cpu);
      work.set_busy_seconds(std::chrono::duration<double>(busy).count());
    }
  }

  Link& link_;
  Cores cores_;
  Clock::duration budget_;
  bool is_monitored_;
  TrackHistograms histograms_;
  Clock::time_point next_statistics_;
  std::optional<Node> node_;
  int retired_ = -1;
  proto::Report report_;
  std::size_t reported_tracks_ = 0;
  std::unordered_map<std::uint64_t, PlanOrError> plans_;
  std::string last_settings_;
  PlanOrError last_plan_ = EventError("the settings name no detector");
};

}  // namespace

Ending run_worker(Link& link, const WorkerConfig& config) { return Worker(link, config).run(); }

}  // namespace sagitta::worker
