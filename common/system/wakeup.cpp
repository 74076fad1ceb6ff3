#include "common/system/wakeup.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <vector>

namespace sagitta {

Wakeup::Wakeup() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
}

Wakeup::~Wakeup() { close(descriptor_); }

void Wakeup::ring() const { eventfd_write(descriptor_, 1); }

void Wakeup::wait(Clock::duration timeout, std::span<const int> others) const {
  std::vector<pollfd> watched{{descriptor_, POLLIN, 0}};
  for (const int descriptor : others) watched.push_back({descriptor, POLLIN, 0});
  const auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
  const timespec limit{seconds.count(), std::chrono::nanoseconds(timeout - seconds).count()};
  ppoll(watched.data(), watched.size(), &limit, nullptr);
  eventfd_t rings = 0;
  if (watched.front().revents != 0) eventfd_read(descriptor_, &rings);
}

}  // namespace sagitta
