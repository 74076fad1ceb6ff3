#include "worker/worker.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <unordered_map>

#include "common/system/awake_clock.hpp"
#include "common/system/host.hpp"
#include "common/system/signals.hpp"
#include "common/system/watchdog.hpp"
#include "common/wire/convert.hpp"
#include "common/wire/work_order.hpp"
#include "worker/keep_filter.hpp"
#include "worker/node.hpp"
#include "worker/plan_cache.hpp"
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

/// How often streams may take turns on a core, and new plans are looked for.
constexpr auto kShortWait = 2ms;
constexpr auto kLongWait = 20ms;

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
        const auto [order, batch] = open_order(std::move(packet->bytes));
        if (order.quit()) return order.all_alive() ? Ending::kAllAlive : Ending::kSomeLost;
        last_heard = now;
        if (order.has_events()) last_traffic = now;
        execute(order, batch);
      }
      if (link_.is_broken(0) || now - last_heard > kMasterSilence) return Ending::kMasterLost;
      if (plan_cache_.is_busy()) poll_plans();
      if (node_) poll_devices(*node_, now - before);
      if (report_.results_size() > 0 || link_.is_transferring()) last_traffic = now;
      if (report_.results_size() > 0 || now - last_sent >= kHeartbeat) {
        if (is_monitored_ && now >= next_statistics_) add_statistics(now);
        send_report();
        last_sent = now;
      }
      const auto wait = streams_.size() > 1 || plan_cache_.is_busy() ? kShortWait : kLongWait;
      link_.wakeup().wait(link_.needs_polling() ? poll_interval(now - last_traffic) : wait);
    }
  }

 private:
  struct Stream {
    std::shared_ptr<const PlanCache::Request> plan;
    int priority;
    std::vector<Task> unplanned;
  };

  void send_report() {
    report_.set_wants_drain(stop_requested());
    link_.send(0, report_.SerializeAsString());
    report_.Clear();
    reported_tracks_ = 0;
  }

  void execute(const proto::Order& order, const EventBatch& batch) {
    for (const auto& [id, stream] : order.new_streams())
      streams_.insert_or_assign(id,
                                Stream{plan_cache_.request(stream.settings()), static_cast<int>(stream.priority())});
    const proto::Events& events = order.events();
    std::vector<Task> tasks;

    for (int event = 0; event < events.ids_size(); ++event) {
      Stream& stream = streams_.at(order.streams(event));
      take({events.ids(event), nullptr, batch[event], order.streams(event), stream.priority}, stream, tasks);
    }
    if (node_) node_->submit(std::move(tasks));
    for (const std::uint64_t id : order.closed_streams()) {
      streams_.erase(id);
      keep_filter_.close(id);
      if (node_) node_->cancel(id);
    }
    if (order.closed_streams_size() > 0) poll_plans();
  }

  /// Adds the task to `planned` if its stream has a plan.
  void take(Task task, Stream& stream, std::vector<Task>& planned) {
    if (!stream.plan->outcome) {
      stream.unplanned.push_back(std::move(task));
    } else if (const auto* error = std::get_if<EventError>(&*stream.plan->outcome)) {
      put(Answer{task.id, EventResult(*error)}, *report_.add_results());
    } else {
      task.plan = std::get<0>(*stream.plan->outcome);
      keep_filter_.expect(task.id, task.hits.size(), task.stream, task.plan->search());
      planned.push_back(std::move(task));
    }
  }

  void poll_plans() {
    plan_cache_.advance();
    std::vector<Task> tasks;
    for (auto& [id, stream] : streams_) {
      if (!stream.plan->outcome) continue;
      for (Task& task : std::exchange(stream.unplanned, {})) take(std::move(task), stream, tasks);
    }
    if (node_) node_->submit(std::move(tasks));
  }

  void poll_devices(Node& node, Clock::duration elapsed) {
    if (node.charge_time(elapsed, budget_) > budget_ + kHungDevice) {
      spdlog::critical("a device does not return; this worker ends");
      std::_Exit(EXIT_FAILURE);
    }
    for (Answer& answer : node.gather()) {
      keep_filter_.apply(answer);
      if (reported_tracks_ > kTracksPerReport) send_report();
      put(answer, *report_.add_results());
      reported_tracks_ += answer.result.columns().track_count;
      if (is_monitored_) histograms_.add(answer.result.columns());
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
    for (const auto& [events, busy, fallbacks] : node_->device_work()) {
      proto::DeviceWork& work = *report_.add_devices();
      work.set_events(events);
      work.set_events_redone(fallbacks.events_redone);
      work.set_batches_split(fallbacks.batches_split);
      work.set_events_on_cpu(fallbacks.events_on_cpu);
      work.set_busy_seconds(std::chrono::duration<double>(busy).count());
    }
  }

  Link& link_;
  Cores cores_;
  Clock::duration budget_;
  bool is_monitored_;
  TrackHistograms histograms_;
  KeepFilter keep_filter_;
  Clock::time_point next_statistics_;
  std::optional<Node> node_;
  int retired_ = -1;
  proto::Report report_;
  std::size_t reported_tracks_ = 0;
  PlanCache plan_cache_;
  std::unordered_map<std::uint64_t, Stream> streams_;
};

}  // namespace

Ending run_worker(Link& link, const WorkerConfig& config) { return Worker(link, config).run(); }

}  // namespace sagitta::worker
