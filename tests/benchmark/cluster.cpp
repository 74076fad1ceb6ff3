// The real scheduler, driven by a simulation of nodes, a network and a master whose time is limited.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "master/scheduler.hpp"
#include "tests/benchmark/sections.hpp"

namespace sagitta::testing {
namespace {

// Seconds. The first three are from this benchmark's other sections; docs/performance.md tells which.
constexpr double kEventWork = 5.5e-3;
constexpr double kMasterPerByte = 0.5e-9;
constexpr double kMasterPerMessage = 20e-6;
constexpr double kWayAndPoll = 0.3e-3;
constexpr double kLongestHold = 2e-3;
constexpr std::size_t kEventBytes = 600'000;
constexpr std::size_t kResultBytes = 660'000;

struct Figures {
  double efficiency;  ///< of the devices' summed speed
  double rate;
  double events_per_message;
};

class Cluster {
 public:
  /// A node's devices have 0.5, 1 and 2 times the measured speed in turn. `slowness` multiplies the work.
  Cluster(int nodes, int devices, int events, double slowness) : nodes_(nodes), events_(events) {
    scheduler_.open(1);
    for (int node = 0; node < nodes; ++node) {
      for (int device = 0; device < devices; ++device) {
        nodes_[node].idle.push_back(slowness * kEventWork * std::array{1.0, 2.0, 0.5}[(node + device) % 3]);
        ideal_rate_ += 1 / nodes_[node].idle.back();
      }
      scheduler_.set_ready(node, {3 * static_cast<std::size_t>(devices), 1});
    }
    for (int event = 0; event < events; ++event) scheduler_.submit(1, event, kEventBytes);
  }

  Figures run() {
    dispatch();
    for (; !agenda_.empty(); agenda_.erase(agenda_.begin())) {
      now_ = agenda_.begin()->first;
      agenda_.begin()->second();
    }
    return {events_ / master_free_ / ideal_rate_, events_ / master_free_, static_cast<double>(events_) / messages_};
  }

 private:
  struct Node {
    std::vector<double> idle;  ///< the time that each idle device needs for an event
    std::deque<master::Ticket> waiting;
    std::vector<master::Ticket> done;
  };

  void at(double time, std::function<void()> action) { agenda_.emplace(std::max(time, now_), std::move(action)); }

  /// The master does one thing at a time. Returns when this is finished.
  double occupy_master(std::size_t bytes) {
    return master_free_ =
               std::max(master_free_, now_) + kMasterPerMessage + kMasterPerByte * static_cast<double>(bytes);
  }

  void dispatch() {
    for (const auto& [node, ticket] : scheduler_.assign()) {
      at(occupy_master(kEventBytes) + kWayAndPoll,
         [this, node, ticket] { nodes_[node].waiting.push_back(ticket), start_work(node); });
    }
  }

  void start_work(int index) {
    for (Node& node = nodes_[index]; !node.idle.empty() && !node.waiting.empty();
         node.idle.pop_back(), node.waiting.pop_front()) {
      at(now_ + node.idle.back(), [this, index, &node, time = node.idle.back(), ticket = node.waiting.front()] {
        node.idle.push_back(time);
        node.done.push_back(ticket);
        if (node.done.size() == 1) at(now_ + kLongestHold, [this, index, ticket] { gather(index, ticket); });
        start_work(index);
        if (node.done.size() >= node.waiting.size()) gather(index, node.done.front());
      });
    }
  }

  void gather(int index, master::Ticket oldest) {
    if (nodes_[index].done.empty() || nodes_[index].done.front() != oldest) return;
    ++messages_;
    at(now_ + kWayAndPoll, [this, index, done = std::exchange(nodes_[index].done, {})] {
      at(occupy_master(done.size() * kResultBytes), [this, index, done] {
        for (const master::Ticket ticket : done) scheduler_.finish(index, ticket);
        dispatch();
      });
    });
  }

  master::Scheduler scheduler_;
  std::vector<Node> nodes_;
  std::multimap<double, std::function<void()>> agenda_;
  int events_;
  int messages_ = 0;
  double now_ = 0, master_free_ = 0, ideal_rate_ = 0;
};

}  // namespace

void simulate_clusters() {
  fmt::print("\nSimulated scaling. Weak: 200 events a device. Strong: 20,000 events. Masters: as many as keep 90%.\n");
  for (const auto& [name, slowness] :
       {std::pair("5000-track events", 1.0), {"events of the same size that take 20 times as long", 20.0}}) {
    fmt::print("{}\n{:>6}{:>9}{:>10}{:>7}{:>8}{:>17}{:>9}{:>10}\n", name, "nodes", "devices", "events/s", "weak",
               "strong", "events/message", "masters", "events/s");
    for (const int devices : {1, 8}) {
      for (const int nodes : {1, 2, 4, 8, 16, 32, 64}) {
        const auto weak_with = [&](int masters) {
          return Cluster(nodes / masters, devices, 200 * nodes / masters * devices, slowness).run();
        };
        const Figures weak = weak_with(1);
        int masters = 1;
        while (masters < nodes && weak_with(masters).efficiency < 0.9) masters *= 2;
        fmt::print("{:>6}{:>9}{:>10.0f}{:>6.0f}%{:>7.0f}%{:>17.1f}{:>9}{:>10.0f}\n", nodes, devices, weak.rate,
                   100 * weak.efficiency, 100 * Cluster(nodes, devices, 20'000, slowness).run().efficiency,
                   weak.events_per_message, masters, masters * weak_with(masters).rate);
      }
    }
  }
}

}  // namespace sagitta::testing
