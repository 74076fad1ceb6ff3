#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "common/system/wakeup.hpp"
#include "common/wire/payload.hpp"

namespace sagitta {

/// Messages between rank 0 and the ranks from 1 on: a master and its workers, or the first master and the others.
/// Those from one rank arrive in order, and no call waits.
class Link {
 public:
  struct Packet {
    int rank;
    std::string header;
    Payload payload;
  };

  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  Link(Link&&) = delete;
  Link& operator=(Link&&) = delete;
  virtual ~Link() = default;

  /// How many ranks there are beside rank 0.
  [[nodiscard]] virtual int members() const = 0;
  /// The rank's number in the whole job, by which users know it.
  [[nodiscard]] virtual int job_rank(int rank) const { return rank; }
  virtual void send(int rank, std::string header, Payload payload) = 0;
  virtual std::optional<Packet> receive() = 0;
  /// Whether the transport knows that the rank is dead. Often it does not.
  [[nodiscard]] virtual bool is_broken(int /*rank*/) const { return false; }
  /// Whether `receive` must be tried from time to time. Otherwise a packet rings the wakeup or the descriptor.
  [[nodiscard]] virtual bool needs_polling() const { return false; }
  [[nodiscard]] virtual int descriptor() const { return -1; }
  /// Whether a large message is on its way, which moves only while both ends poll.
  [[nodiscard]] virtual bool is_transferring() const { return false; }

  [[nodiscard]] const Wakeup& wakeup() const { return wakeup_; }

 private:
  Wakeup wakeup_;
};

/// A master and one worker in the same process.
class LocalLinks {
 public:
  /// The numbers by which users know the two.
  explicit LocalLinks(int master_rank = 0, int worker_rank = 1) : job_ranks_{master_rank, worker_rank} {}

  Link& master() { return master_; }
  Link& worker() { return worker_; }

 private:
  class End : public Link {
   public:
    End(int rank, End& other, std::array<int, 2> job_ranks) : rank_(rank), other_(other), job_ranks_(job_ranks) {}

    [[nodiscard]] int members() const override { return 1; }
    [[nodiscard]] int job_rank(int rank) const override { return job_ranks_[rank]; }

    void send(int /*rank*/, std::string header, Payload payload) override {
      {
        const std::scoped_lock lock(other_.mutex_);
        other_.inbox_.push_back({rank_, std::move(header), std::move(payload)});
      }
      other_.wakeup().ring();
    }

    std::optional<Packet> receive() override {
      const std::scoped_lock lock(mutex_);
      if (inbox_.empty()) return std::nullopt;
      Packet packet = std::move(inbox_.front());
      inbox_.pop_front();
      return packet;
    }

   private:
    int rank_;
    End& other_;
    std::array<int, 2> job_ranks_;
    std::mutex mutex_;
    std::deque<Packet> inbox_;
  };

  std::array<int, 2> job_ranks_;
  End master_{0, worker_, job_ranks_};
  End worker_{1, master_, job_ranks_};
};

}  // namespace sagitta
