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
/// Streams are served by weighted fair queueing on their bytes. An event goes to the worker that uses the least of
/// its credit, so fast workers get more. An event that has been on two lost workers is a suspect and runs alone.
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
    std::vector<Ticket> failed;  ///< out of tries, or of a closed stream
  };

  /// A worker is any number from 0. It gets work from now on.
  void set_ready(int worker, Load credit);
  Loss lose(int worker);
  [[nodiscard]] Load total_credit() const;
  [[nodiscard]] std::size_t events_held(int worker) const {
    return worker < std::ssize(workers_) ? workers_[worker].held.size() : 0;
  }

  void open(StreamId stream, int priority);
  /// Returns the tickets that were still waiting. Those on a worker run to their end.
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
    double cost_per_byte;
    double service = 0;  ///< in virtual time, when its next event may start
  };

  struct Worker {
    bool is_ready = false;
    bool runs_suspect = false;
    Load credit, load;
    std::unordered_map<Ticket, Entry> held;
  };

  Stream* next_stream(bool skip_suspects);
  [[nodiscard]] std::optional<int> least_loaded(std::optional<int> except, bool needs_room) const;
  void hand_over(Stream& stream, int worker, std::vector<Assignment>& assignments);

  std::map<StreamId, Stream> streams_;
  std::vector<Worker> workers_;
  double virtual_time_ = 0;
};

}  // namespace sagitta::master
