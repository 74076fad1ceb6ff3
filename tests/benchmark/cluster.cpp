// The real scheduler, driven by a simulation of feeders, links, masters and nodes.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <list>
#include <utility>

#include "master/scheduler.hpp"
#include "tests/benchmark/sections.hpp"

namespace sagitta::testing {
namespace {

// Seconds. The threads' costs are from the section `service`; docs/performance.md tells how.
constexpr double kPerMessage = 10e-6;
constexpr double kSocketPerByte = 0.16e-9;
constexpr double kMpiReceivePerByte = 0.115e-9;
constexpr double kCopyPerByte = 0.06e-9;
constexpr double kLinkPerByte = 8 / 100e9;
constexpr double kWayAndWakeUp = 0.3e-3;
constexpr double kHeldAtMost = 2e-3;
constexpr int kThreads = 4;  // for sockets, and for copies, on a host of 16 cores

struct NodeKind {
  const char* name;
  std::size_t event_bytes, result_bytes;
  int devices;
  double launch_seconds;  ///< for each batch
  double event_seconds;
  std::size_t batch;  ///< the most events in one
  int job;            ///< events for each node
};

enum class Layout : std::uint8_t { kOneMaster, kMasterOnEach, kFeederOnEach };

struct Scaling {
  double rate;
  double efficiency;  ///< of the devices' summed speed
  const char* busiest;
};

/// A thread, or one direction of a link: it does one thing at a time.
struct Server {
  const char* name;
  double free_at = 0, busy = 0;
};

struct Step {
  Server* server;  ///< null for a wait that keeps nothing busy
  double seconds;
};

using Steps = std::list<Step>;

struct Host {
  Server in{"link"}, out{"link"}, main_thread;
  std::vector<Server> sockets{kThreads, Server{"socket thread"}};
};

class Cluster {
 public:
  /// Unless each node has its own, there are as many feeders as nodes and at least four, each on a host of its own.
  Cluster(const NodeKind& kind, int nodes, Layout layout, int events)
      : kind_(kind),
        layout_(layout),
        nodes_(nodes),
        masters_(layout == Layout::kOneMaster ? 1 : nodes),
        feeders_(layout == Layout::kFeederOnEach ? nodes : std::max(nodes, kThreads)) {
    const std::size_t credit = kind.devices * std::max<std::size_t>(3, 2 * kind.batch);
    stream_credit_ = 2 * credit * nodes_.size() / masters_.size();
    for (int node = 0; node < nodes; ++node) {
      for (int device = 0; device < kind.devices; ++device) {
        const double slowness = kind.batch > 1 ? 1 : std::array{1.0, 2.0, 0.5}[(node + device) % 3];
        nodes_[node].idle.push_back(slowness);
        ideal_rate_ += static_cast<double>(kind.batch) / (slowness * seconds_for(kind.batch));
      }
      master_of(node).scheduler.set_ready(worker_of(node), {credit, 1});
    }
    for (int index = 0; index < std::ssize(feeders_); ++index) {
      feeders_[index].left = events / static_cast<int>(feeders_.size());
      for (int master = 0; master < std::ssize(masters_); ++master) {
        if (layout == Layout::kFeederOnEach && master != index) continue;
        masters_[master].scheduler.open(index);
        feeders_[index].streams.push_back({master});
      }
      std::ranges::rotate(feeders_[index].streams,
                          feeders_[index].streams.begin() + index % std::ssize(feeders_[index].streams));
    }
  }

  Scaling run() {
    for (int feeder = 0; feeder < std::ssize(feeders_); ++feeder) feed(feeder);
    for (; !agenda_.empty(); agenda_.erase(agenda_.begin())) {
      now_ = agenda_.begin()->first;
      agenda_.begin()->second();
    }
    const double rate = static_cast<double>(origins_.size()) / now_;
    return {rate, rate / ideal_rate_, busiest_->name};
  }

 private:
  using Action = std::function<void()>;
  using Tickets = std::vector<master::Ticket>;

  struct Stream {
    int master;
    std::size_t load = 0;
  };
  struct Feeder {
    Host host{.main_thread{"feeder"}};
    std::vector<Stream> streams;
    int left = 0;
    bool is_sending = false;
  };
  struct Master {
    Host host{.main_thread{"master"}};
    master::Scheduler scheduler;
  };
  struct Node {
    Host host{.main_thread{"worker"}};
    std::vector<double> idle;  ///< the slowness of each idle device
    std::deque<master::Ticket> waiting;
    Tickets done;
  };

  [[nodiscard]] double seconds_for(std::size_t events) const {
    return kind_.launch_seconds + static_cast<double>(events) * kind_.event_seconds;
  }
  [[nodiscard]] int worker_of(int node) const { return masters_.size() == 1 ? node : 0; }
  Master& master_of(int node) { return masters_[node - worker_of(node)]; }
  [[nodiscard]] bool shares_memory() const { return layout_ == Layout::kFeederOnEach; }
  static double cost(std::size_t bytes, double per_byte) { return static_cast<double>(bytes) * per_byte; }

  void pass(Steps steps, Action then) {
    if (steps.empty()) return then();
    double end = now_ + steps.front().seconds;
    if (Server* server = steps.front().server) {
      end = server->free_at = std::max(server->free_at, now_) + steps.front().seconds;
      server->busy += steps.front().seconds;
      if (busiest_ == nullptr || server->busy > busiest_->busy) busiest_ = server;
    }
    steps.pop_front();
    agenda_.emplace(end, [this, steps = std::move(steps), then = std::move(then)]() mutable {
      pass(std::move(steps), std::move(then));
    });
  }

  static Steps over_link(Host& from, Host& to, std::size_t bytes) {
    return {{&from.out, cost(bytes, kLinkPerByte)}, {nullptr, kWayAndWakeUp}, {&to.in, cost(bytes, kLinkPerByte)}};
  }

  /// Between a feeder and a master, either way. A connection has one socket thread at each end.
  Steps by_socket(int feeder, int master, std::size_t bytes, bool is_to_master) {
    if (shares_memory()) return {{nullptr, kWayAndWakeUp}};
    std::array hosts{&feeders_[feeder].host, &masters_[master].host};
    std::array threads{&hosts[0]->sockets[master % kThreads], &hosts[1]->sockets[feeder % kThreads]};
    const int from = is_to_master ? 0 : 1;
    Steps steps = over_link(*hosts[from], *hosts[1 - from], bytes);
    steps.push_front({threads[from], kPerMessage + cost(bytes, kSocketPerByte)});
    steps.push_back({threads[1 - from], kPerMessage + cost(bytes, kSocketPerByte)});
    return steps;
  }

  /// Between a master and a worker, either way. A node's own master is in its worker's process.
  Steps by_link(int node, std::size_t bytes, bool is_to_worker) {
    const std::array hosts{&master_of(node).host, &nodes_[node].host};
    Host& to = *hosts[is_to_worker ? 1 : 0];
    if (layout_ != Layout::kOneMaster) return {{nullptr, kWayAndWakeUp}, {&to.main_thread, kPerMessage}};
    Steps steps = over_link(*hosts[is_to_worker ? 0 : 1], to, bytes);
    steps.push_back({&to.main_thread, kPerMessage + cost(bytes, kMpiReceivePerByte)});
    return steps;
  }

  void feed(int index) {
    Feeder& feeder = feeders_[index];
    Stream& stream = *std::ranges::min_element(feeder.streams, {}, &Stream::load);
    if (feeder.is_sending || feeder.left == 0 || stream.load >= stream_credit_) return;
    --feeder.left, ++stream.load, feeder.is_sending = true;
    const master::Ticket ticket = origins_.size();
    origins_.emplace_back(index, &stream);
    const double copy = shares_memory() ? cost(kind_.event_bytes, kCopyPerByte) / kThreads : 0;
    pass({{&feeder.host.main_thread, kPerMessage + copy}}, [this, index, ticket, master = stream.master] {
      Steps steps = by_socket(index, master, kind_.event_bytes, true);
      steps.push_back({&masters_[master].host.main_thread, kPerMessage});
      pass(std::move(steps), [this, index, ticket, master] {
        masters_[master].scheduler.submit(index, ticket, kind_.event_bytes);
        dispatch(master);
      });
      feeders_[index].is_sending = false;
      feed(index);
    });
  }

  void dispatch(int master) {
    for (const auto& [worker, ticket] : masters_[master].scheduler.assign()) {
      const int node = master + worker;
      pass(by_link(node, kind_.event_bytes, true),
           [this, node, ticket] { nodes_[node].waiting.push_back(ticket), start_work(node); });
    }
  }

  void start_work(int index) {
    for (Node& node = nodes_[index]; !node.idle.empty() && !node.waiting.empty(); node.idle.pop_back()) {
      const auto end = node.waiting.begin() + static_cast<std::ptrdiff_t>(std::min(node.waiting.size(), kind_.batch));
      const Tickets batch(node.waiting.begin(), end);
      node.waiting.erase(node.waiting.begin(), end);
      const double seconds = node.idle.back() * seconds_for(batch.size());
      pass({{nullptr, seconds}}, [this, index, &node, batch, seconds, slowness = node.idle.back()] {
        node.idle.push_back(slowness);
        if (node.done.empty())
          pass({{nullptr, kHeldAtMost}}, [this, index, oldest = batch.front()] { gather(index, oldest); });
        node.done.append_range(batch);
        if (node.done.size() >= node.waiting.size() || seconds > kHeldAtMost) gather(index, node.done.front());
        start_work(index);
      });
    }
  }

  void gather(int index, master::Ticket oldest) {
    Node& node = nodes_[index];
    if (node.done.empty() || node.done.front() != oldest) return;
    const std::size_t bytes = node.done.size() * kind_.result_bytes;
    Steps steps = by_link(index, bytes, false);
    steps.push_front({&node.host.main_thread, cost(bytes, kCopyPerByte) / kThreads});
    pass(std::move(steps), [this, index, done = std::exchange(node.done, {})] {
      const int master = index - worker_of(index);
      for (const master::Ticket ticket : done) {
        masters_[master].scheduler.finish(worker_of(index), ticket);
        const auto [feeder, stream] = origins_[ticket];
        pass(by_socket(feeder, master, kind_.result_bytes, false),
             [this, feeder, stream] { --stream->load, feed(feeder); });
      }
      dispatch(master);
    });
  }

  NodeKind kind_;
  Layout layout_;
  std::vector<Node> nodes_;
  std::vector<Master> masters_;
  std::vector<Feeder> feeders_;
  std::size_t stream_credit_ = 0;
  std::vector<std::pair<int, Stream*>> origins_;  ///< each ticket's feeder and stream
  std::multimap<double, Action> agenda_;
  const Server* busiest_ = nullptr;
  double now_ = 0, ideal_rate_ = 0;
};

}  // namespace

void simulate_clusters() {
  fmt::print(
      "\nSimulated scaling with a link of 100 Gb/s for each host: events/s, their share of the devices' speed, and\n"
      "below 90% the busiest part.\n");
  // A card's times are those of `find` for one event and for full batches.
  for (const NodeKind& kind : {NodeKind{"8 CPU devices, 5000 tracks", 600'000, 660'000, 8, 0, 5.5e-3, 1, 4000},
                               {"one H100, TrackML", 1'500'000, 350'000, 1, 3.2e-3, 0.244e-3, 64, 10'000},
                               {"one H100, 5000 tracks", 600'000, 660'000, 1, 1.13e-3, 0.0756e-3, 160, 20'000},
                               {"eight H100, TrackML", 1'500'000, 350'000, 8, 3.2e-3, 0.244e-3, 64, 20'000}}) {
    fmt::print("{}\n{:>6}{:>32}{:>32}{:>32}\n", kind.name, "nodes", "one master", "a master on each",
               "and a feeder on each");
    for (const int nodes : {1, 8, 64}) {
      fmt::print("{:>6}", nodes);
      for (const Layout layout : {Layout::kOneMaster, Layout::kMasterOnEach, Layout::kFeederOnEach}) {
        const auto [rate, efficiency, busiest] =
            Cluster(kind, nodes, layout, kind.job * (layout == Layout::kOneMaster ? std::min(nodes, 8) : nodes)).run();
        fmt::print("{:>32}",
                   fmt::format("{}{:>8.0f}{:>4.0f}%", efficiency < 0.9 ? busiest : "", rate, 100 * efficiency));
      }
      fmt::print("\n");
    }
  }
}

}  // namespace sagitta::testing
