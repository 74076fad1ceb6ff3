#pragma once

#include <mpi.h>

#include <deque>
#include <optional>

#include "common/wire/link.hpp"

namespace sagitta {

/// The traffic with one other rank. A packet travels as a message for each frame of its payload, from where that is,
/// and then one for its header. No call blocks: a rank that is stopped half way through must not hold this one.
///
/// A transfer with a dead rank can be neither completed nor cancelled, so its buffer stays for good. Credits bound how
/// many there can be.
class MpiPeer {
 public:
  explicit MpiPeer(int rank) : rank_(rank) {}

  void send(std::string header, const Payload& payload);
  std::optional<Link::Packet> receive();

  [[nodiscard]] bool is_broken() const { return is_broken_; }
  [[nodiscard]] std::uint64_t packets_sent() const { return packets_sent_; }
  /// The other rank has sent so many packets in all. Returns whether some have not been received.
  bool expect(std::uint64_t packets);
  /// Whether something has lately begun to move that way, and has not arrived.
  [[nodiscard]] bool is_sending() const { return !sending_.empty() && is_recent(); }
  [[nodiscard]] bool is_receiving() const {
    return (!receiving_.empty() || packets_expected_ > packets_received_) && is_recent();
  }
  [[nodiscard]] bool is_transferring() const { return is_sending() || is_receiving(); }

 private:
  struct Transfer {
    SharedBytes bytes;
    int tag;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  /// An older transfer is with a rank that is dead or far away, and not worth a core's time.
  [[nodiscard]] bool is_recent() const { return Clock::now() - last_progress_ < std::chrono::milliseconds(200); }
  void start_sending(SharedBytes bytes, int tag);
  bool start_receiving();
  void retire_sends();
  bool succeeded(int status);
  bool is_complete(Transfer& transfer);

  int rank_;
  std::deque<Transfer> sending_, receiving_;
  Payload arrived_;  ///< of the packet whose header is yet to come
  std::uint64_t packets_sent_ = 0, packets_received_ = 0, packets_expected_ = 0;
  Clock::time_point last_progress_;
  bool is_broken_ = false;
};

}  // namespace sagitta
