#include "common/wire/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <array>

#include "common/system/host.hpp"
#include "common/system/wakeup.hpp"

namespace sagitta {
namespace {

/// Nobody can cut the file short, which would crash those who have mapped it.
constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  fstat(file.number(), &status);
  return status;
}

}  // namespace

std::shared_ptr<SharedMemory> SharedMemory::fetch(const proto::Memory& offer) {
  using namespace std::chrono_literals;
  if (offer.host() != host_identity()) return nullptr;
  const DatagramSocket socket;
  const Wakeup never;
  bool has_asked = false;
  for (const auto deadline = Clock::now() + 500ms; Clock::now() < deadline;) {
    has_asked = has_asked || socket.send(offer.socket(), {offer.secret()});
    never.wait(has_asked ? 50ms : 1ms, std::array{socket.descriptor()});
    auto answer = socket.receive();
    if (!answer || answer->sender != offer.socket()) continue;
    // Another process may have taken the socket's name from a master that has just died.
    const struct stat status = status_of(answer->file);
    const bool is_offered = status.st_ino == offer.inode() && status.st_dev == offer.device();
    return is_offered ? map(std::move(answer->file), status.st_size) : nullptr;
  }
  return nullptr;
}

std::shared_ptr<SharedMemory> SharedMemory::map(Descriptor file, std::size_t size) {
  void* const data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  if (data == MAP_FAILED) return nullptr;
  madvise(data, size, MADV_DONTDUMP);  // a core dump would make every page
  return std::shared_ptr<SharedMemory>(new SharedMemory(std::move(file), static_cast<char*>(data), size));
}

SharedMemory::~SharedMemory() { munmap(data_, size_); }

bool SharedMemory::holds(Slot slot) const {
  return slot.offset % sizeof(float) == 0 && slot.offset <= size_ && slot.size <= size_ - slot.offset;
}

WritableBytes SharedMemory::bytes(Slot slot) const {
  return {{{data_ + slot.offset, slot.size}, shared_from_this()}, data_ + slot.offset};
}

std::shared_ptr<SharedMemory> MemoryServer::create(std::size_t size, proto::Memory& offer) {
  std::erase_if(by_secret_, [](const auto& entry) { return entry.second.expired(); });
  rlimit largest_file{};  // passing it would raise a signal
  if (socket_.name().empty() || getrlimit(RLIMIT_FSIZE, &largest_file) != 0 || size > largest_file.rlim_cur)
    return nullptr;
  Descriptor file(memfd_create("sagitta-stream", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (ftruncate(file.number(), static_cast<off_t>(size)) != 0 || fcntl(file.number(), F_ADD_SEALS, kSeals) != 0)
    return nullptr;
  const struct stat status = status_of(file);
  auto memory = SharedMemory::map(std::move(file), size);
  if (!memory) return nullptr;
  offer.set_host(host_identity());
  offer.set_socket(socket_.name());
  offer.set_secret(random_id());
  offer.set_device(status.st_dev);
  offer.set_inode(status.st_ino);
  by_secret_[offer.secret()] = memory;
  return memory;
}

void MemoryServer::answer_requests() {
  constexpr int kRequestsPerTurn = 64;
  for (int count = 0; count < kRequestsPerTurn; ++count) {
    const auto request = socket_.receive();
    if (!request) return;
    const auto entry = by_secret_.find(request->message.secret);
    const auto memory = entry != by_secret_.end() ? entry->second.lock() : nullptr;
    std::ignore = socket_.send(request->sender, {}, memory ? memory->file() : -1);
  }
}

}  // namespace sagitta
