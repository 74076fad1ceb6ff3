#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "common/model/credit.hpp"

namespace sagitta::master {

using Ticket = std::uint64_t;
using StreamId = std::uint64_t;

/// Decides which event goes to which worker. It has no sockets and no clock.
///
/// Each stream may fill each worker's credit, and the worker shares its time among them, since only it knows what
/// their events cost. An event goes to the worker that uses the least of its credit, so fast workers get more.
/// An event that has been on two lost workers is a suspect and runs alone.
class Scheduler {
 public:
  static constexpr int kStrikesToSuspect = 2;
  static constexpr int kStrikesToFail = 4;

  struct Assignment {
    int worker;
    Ticket ticket;
  };

  struct Loss {
    std::vector<Ticket> requeued;
    std::vector<Ticket> failed;  ///< out of tries
  };

  /// A worker is any number from 0. It gets work from now on.
  void set_ready(int worker, Load credit);
  Loss lose(int worker);
  [[nodiscard]] Load total_credit() const;
  [[nodiscard]] std::size_t events_held(int worker) const {
    return worker < std::ssize(workers_) ? workers_[worker].held.size() : 0;
  }

  /// Its events are handed out from now on. They may be submitted before.
  void open(StreamId stream) { streams_[stream].is_open = true; }
  /// Returns its tickets, both waiting and on a worker.
  std::vector<Ticket> close(StreamId stream);

  void submit(StreamId stream, Ticket ticket, std::size_t weight, bool is_suspect = false);
  /// False if the worker does not hold the ticket, as after it was taken for lost.
  bool finish(int worker, Ticket ticket);
  /// Hands out all that credits allow.
  std::vector<Assignment> assign();

 private:
  struct Entry {
    Ticket ticket;
    StreamId stream;
    std::size_t weight;
    int strikes;
  };

  struct Stream {
    std::deque<Entry> waiting;
    bool is_open = false;

    [[nodiscard]] bool has_suspect_next() const { return waiting.front().strikes >= kStrikesToSuspect; }
  };

  struct Worker {
    bool is_ready = false;
    bool runs_suspect = false;
    Load credit, load;
    std::unordered_map<StreamId, Load> stream_loads;
    std::unordered_map<Ticket, Entry> held;
  };

  /// With a stream, only of those that have room for it.
  std::optional<int> least_loaded(std::optional<StreamId> stream);
  Stream* stream_of_oldest_suspect();
  void hand_over(Stream& stream, int worker, std::vector<Assignment>& assignments);

  std::map<StreamId, Stream> streams_;
  std::vector<Worker> workers_;
  std::optional<int> emptying_;  ///< gets nothing, so that a suspect can have it alone
};

}  // namespace sagitta::master
