#include "worker/worker.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <optional>
#include <unordered_map>

#include "common/system/awake_clock.hpp"
#include "common/system/detached.hpp"
#include "common/system/host.hpp"
#include "common/system/signals.hpp"
#include "common/system/watchdog.hpp"
#include "common/wire/event_message.hpp"
#include "worker/keep_filter.hpp"
#include "worker/node.hpp"
#include "worker/plan_cache.hpp"
#include "worker/result_packer.hpp"
#include "worker/track_histograms.hpp"

namespace sagitta::worker {
namespace {

using namespace std::chrono_literals;

constexpr auto kHeartbeat = 250ms;
constexpr auto kMasterSilence = 10s;
/// A device that ignores its budget by this much cannot be stopped, except with the process.
constexpr auto kHungDevice = 10s;

/// How often streams may take turns on a core, and new plans and held answers are looked for.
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
      // One order a turn, so that results do not wait behind a backlog of events.
      std::optional<Link::Packet> packet = link_.receive();
      if (packet) {
        proto::Order order;
        if (!order.ParseFromString(packet->header)) throw std::logic_error("the master's order is malformed");
        if (order.quit()) return order.all_alive() ? Ending::kAllAlive : Ending::kSomeLost;
        last_heard = now;
        if (order.has_events()) last_traffic = now;
        execute(order, std::move(packet->payload));
      }
      if (link_.is_broken(0) || now - last_heard > kMasterSilence) return Ending::kMasterLost;
      if (plan_cache_.is_busy()) poll_plans();
      poll_fetches();
      if (node_) poll_devices(*node_, now - before);
      if (report_.results_size() > 0 || link_.is_transferring()) last_traffic = now;
      if (report_.results_size() + report_.mapped_streams_size() > 0 || now - last_sent >= kHeartbeat) {
        if (now >= next_statistics_) add_statistics(now);
        send_report();
        last_sent = now;
      }
      if (packet) continue;
      const bool may_hold_answers = now - last_traffic < 3 * kShortWait;
      const auto wait = streams_.size() > 1 || plan_cache_.is_busy() || !fetches_.empty() || may_hold_answers
                            ? kShortWait
                            : kLongWait;
      link_.wakeup().wait(link_.needs_polling() ? poll_interval(now - last_traffic) : wait,
                          std::array{link_.descriptor()});
    }
  }

 private:
  struct Stream {
    std::shared_ptr<const PlanCache::Request> plan;
    int priority;
    std::shared_ptr<SharedMemory> memory;  ///< may be null
    std::vector<Task> unplanned;
  };

  void send_report() {
    report_.set_wants_drain(stop_requested());
    link_.send(0, report_.SerializeAsString(), std::exchange(payload_, {}));
    report_.Clear();
  }

  void execute(const proto::Order& order, Payload payload) {
    for (const auto& [id, stream] : order.new_streams()) {
      if (stream.has_memory())
        fetches_[id] = start_detached([offer = stream.memory()] { return SharedMemory::fetch(offer); });
      streams_.insert_or_assign(id,
                                Stream{plan_cache_.request(stream.settings()), static_cast<int>(stream.priority())});
    }
    const auto events = events_of(order.events(), std::move(payload));
    if (!events) throw std::logic_error("the master's order lacks hits");
    std::vector<Task> tasks;
    for (auto id = order.streams().begin(); const WireEvent& event : *events) {
      Stream& stream = streams_.at(*id);
      if (event.slot.size > 0) packer_.set_room(event.id, *id, stream.memory->bytes(event.room()));
      take({event.id, nullptr, unpacked(event.shape, event.hits_in(stream.memory.get())), *id++, stream.priority},
           stream, tasks);
    }
    if (node_) node_->submit(std::move(tasks));
    for (const std::uint64_t id : order.closed_streams()) {
      streams_.erase(id);
      fetches_.erase(id);
      keep_filter_.close(id);
      packer_.close(id);
      if (node_) node_->cancel(id);
    }
    if (order.closed_streams_size() > 0) poll_plans();
  }

  /// Adds the task to `planned` if its stream has a plan.
  void take(Task task, Stream& stream, std::vector<Task>& planned) {
    if (!stream.plan->outcome) {
      stream.unplanned.push_back(std::move(task));
    } else if (const auto* error = std::get_if<EventError>(&*stream.plan->outcome)) {
      std::vector<Answer> failed;
      failed.push_back({task.id, EventResult(*error)});
      packer_.add(failed, report_, payload_);
    } else {
      task.plan = std::get<0>(*stream.plan->outcome);
      keep_filter_.expect(task.id, task.hits.size(), task.stream, task.plan->search());
      planned.push_back(std::move(task));
    }
  }

  /// Until the master hears of it, the stream's events come in frames.
  void poll_fetches() {
    for (auto next = fetches_.begin(); next != fetches_.end();) {
      const auto entry = next++;
      if (!has_finished(entry->second)) continue;
      const auto& memory = streams_.at(entry->first).memory = entry->second.get();
      if (memory) report_.add_mapped_streams(entry->first);
      fetches_.erase(entry);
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
    std::vector<Answer> answers = node.gather();
    for (Answer& answer : answers) {
      keep_filter_.apply(answer);
      if (is_monitored_) histograms_.add(answer.result.columns());
    }
    packer_.add(answers, report_, payload_);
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
    if (is_monitored_) histograms_.move_to(report_);
    if (!node_) return;
    if (!started_) started_ = now;
    report_.set_uptime_seconds(std::chrono::duration<double>(now - *started_).count());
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
  std::optional<Clock::time_point> started_;
  std::optional<Node> node_;
  int retired_ = -1;
  proto::Report report_;
  Payload payload_;  ///< of the report
  ResultPacker packer_;
  PlanCache plan_cache_;
  std::unordered_map<std::uint64_t, Stream> streams_;
  std::unordered_map<std::uint64_t, std::future<std::shared_ptr<SharedMemory>>> fetches_;
};

}  // namespace

Ending run_worker(Link& link, const WorkerConfig& config) { return Worker(link, config).run(); }

}  // namespace sagitta::worker
