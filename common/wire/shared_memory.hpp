// The memory that a stream's feeder shares with the workers of its host. It is a file without a name, so it ends with
// the last process that has it. The master makes it, and passes it to whoever shows the stream's secret.
#pragma once

#include <memory>
#include <unordered_map>

#include "common/event/shared_bytes.hpp"
#include "common/system/datagram_socket.hpp"
#include "proto/sagitta.pb.h"

namespace sagitta {

/// Where an event's hits are in its stream's memory. The rest of the slot is room for the result.
struct Slot {
  std::size_t offset = 0;
  std::size_t size = 0;  ///< 0 for an event that travels in frames
};

/// The other processes can change its bytes at any time, but not its size.
class SharedMemory : public std::enable_shared_from_this<SharedMemory> {
 public:
  /// Asks the master, and waits for it half a second at most. Null on another host, or if that fails.
  static std::shared_ptr<SharedMemory> fetch(const proto::Memory& offer);
  /// Null if the file cannot be mapped.
  static std::shared_ptr<SharedMemory> map(Descriptor file, std::size_t size);

  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  SharedMemory(SharedMemory&&) = delete;
  SharedMemory& operator=(SharedMemory&&) = delete;
  ~SharedMemory();

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] int file() const { return file_.number(); }
  /// Whether the slot is aligned and lies within it.
  [[nodiscard]] bool holds(Slot slot) const;
  [[nodiscard]] WritableBytes bytes(Slot slot) const;

 private:
  SharedMemory(Descriptor file, char* data, std::size_t size) : file_(std::move(file)), data_(data), size_(size) {}

  Descriptor file_;
  char* data_;
  std::size_t size_;
};

/// The master's side.
class MemoryServer {
 public:
  /// Fills in the offer, which holds while the memory lasts. Null if the system gives none.
  std::shared_ptr<SharedMemory> create(std::size_t size, proto::Memory& offer);
  /// Answers those who wait in `fetch`. It is due when the descriptor is readable.
  void answer_requests();
  [[nodiscard]] int descriptor() const { return socket_.descriptor(); }

 private:
  DatagramSocket socket_;
  std::unordered_map<std::uint64_t, std::weak_ptr<SharedMemory>> by_secret_;
};

}  // namespace sagitta
