#include "common/wire/mpi_peer.hpp"

#include <utility>

namespace sagitta {
namespace {

constexpr int kHeaderTag = 1;
constexpr int kFrameTag = 2;

}  // namespace

bool MpiPeer::succeeded(int status) {
  is_broken_ = is_broken_ || status != MPI_SUCCESS;
  return !is_broken_;
}

bool MpiPeer::is_complete(Transfer& transfer) {
  int done = 0;
  if (is_broken_ || !succeeded(MPI_Test(&transfer.request, &done, MPI_STATUS_IGNORE)) || done == 0) return false;
  last_progress_ = Clock::now();
  return true;
}

void MpiPeer::retire_sends() {
  while (!sending_.empty() && is_complete(sending_.front())) sending_.pop_front();
}

void MpiPeer::start_sending(SharedBytes bytes, int tag) {
  if (is_broken_) return;
  if (sending_.empty()) last_progress_ = Clock::now();
  Transfer& transfer = sending_.emplace_back(std::move(bytes), tag);
  const std::string_view view = transfer.bytes.view;
  succeeded(
      MPI_Isend(view.data(), static_cast<int>(view.size()), MPI_BYTE, rank_, tag, MPI_COMM_WORLD, &transfer.request));
}

void MpiPeer::send(std::string header, const Payload& payload) {
  for (SharedBytes& frame : payload.frames()) start_sending(std::move(frame), kFrameTag);
  start_sending(share(std::move(header)), kHeaderTag);
  ++packets_sent_;
  retire_sends();
}

/// Messages match a probe for any tag in the order in which they were sent.
bool MpiPeer::start_receiving() {
  int found = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  // A probe that finds nothing makes progress afterwards, so only the second sees what has just come.
  for (int attempt = 0; attempt < 2 && found == 0; ++attempt) {
    if (is_broken_ || !succeeded(MPI_Improbe(rank_, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &message, &status)))
      return false;
  }
  if (found == 0) return false;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  const WritableBytes bytes = allocate_bytes(size);
  last_progress_ = Clock::now();
  return succeeded(
      MPI_Imrecv(bytes.data, size, MPI_BYTE, &message, &receiving_.emplace_back(bytes, status.MPI_TAG).request));
}

std::optional<Link::Packet> MpiPeer::receive() {
  retire_sends();
  // Later messages are begun only while the first is under way, so that its packet does not wait for them.
  do {
    for (; !receiving_.empty() && is_complete(receiving_.front()); receiving_.pop_front()) {
      if (receiving_.front().tag == kFrameTag) {
        arrived_.append(std::move(receiving_.front().bytes));
        continue;
      }
      Link::Packet packet{rank_, std::string(receiving_.front().bytes.view), std::exchange(arrived_, {})};
      receiving_.pop_front();
      ++packets_received_;
      return packet;
    }
  } while (start_receiving());
  return std::nullopt;
}

bool MpiPeer::expect(std::uint64_t packets) {
  if (std::exchange(packets_expected_, packets) != packets) last_progress_ = Clock::now();
  return packets_expected_ > packets_received_;
}

}  // namespace sagitta
