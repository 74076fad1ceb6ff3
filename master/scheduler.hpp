#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "common/event/flow_control.hpp"

namespace sagitta::master {

using Ticket = std::uint64_t;
using StreamId = std::uint64_t;

/// Decides which event goes to which worker. It has no sockets and no clock.
///
/// Each stream may fill each worker's credit, and the worker shares its time among them, since only it knows what
/// their events cost. An event goes to the worker that uses the least of its credit, so fast workers get more.
///
/// A worker holds one suspect at a time. An event is a suspect if its client says so, or if it has been on two lost
/// workers. Only then does it also run alone, so no client can take a worker from the others by its word.
class Scheduler {
 public:
  static constexpr int kLossesToRunAlone = 2;
  static constexpr int kLossesToFail = 4;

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
    int losses;
    bool is_flagged;  ///< by its client

    [[nodiscard]] bool runs_alone() const { return losses >= kLossesToRunAlone; }
    [[nodiscard]] bool is_suspect() const { return is_flagged || runs_alone(); }
  };

  struct Stream {
    std::deque<Entry> waiting;
    bool is_open = false;

    [[nodiscard]] const Entry* next() const { return is_open && !waiting.empty() ? &waiting.front() : nullptr; }
  };

  struct Worker {
    bool is_ready = false;
    std::optional<Entry> suspect;
    Load credit, load;
    std::unordered_map<StreamId, Load> stream_loads;
    std::unordered_map<Ticket, Entry> held;
  };

  /// Of those that may take it now or, if it runs alone, once they are empty.
  std::optional<int> least_loaded(const Entry& entry);
  [[nodiscard]] const Entry* oldest_suspect() const;
  /// Takes the next event of its stream.
  void hand_over(Entry entry, int worker, std::vector<Assignment>& assignments);

  std::map<StreamId, Stream> streams_;
  std::vector<Worker> workers_;
  std::optional<int> emptying_;  ///< gets nothing, so that an event can have it alone
};

}  // namespace sagitta::master
