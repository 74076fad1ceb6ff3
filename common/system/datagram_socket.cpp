#include "common/system/datagram_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstddef>
#include <cstring>

namespace sagitta {
namespace {

constexpr socklen_t kNameOffset = offsetof(sockaddr_un, sun_path);

/// The parts of one sendmsg or recvmsg.
struct Envelope {
  sockaddr_un address{.sun_family = AF_UNIX};
  DatagramSocket::Message message{};
  iovec body{&message, sizeof message};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  // With this length the kernel passes one descriptor at most, and closes the others.
  msghdr header{.msg_name = &address,
                .msg_namelen = sizeof address,
                .msg_iov = &body,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = CMSG_LEN(sizeof(int))};

  [[nodiscard]] std::string name() const {
    return {&address.sun_path[0], std::max(header.msg_namelen, kNameOffset) - kNameOffset};
  }
};

}  // namespace

DatagramSocket::DatagramSocket() : socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  Envelope own;
  auto* const address = reinterpret_cast<sockaddr*>(&own.address);
  // Without a name the kernel chooses an abstract one; see unix(7).
  if (bind(descriptor(), address, kNameOffset) == 0 && getsockname(descriptor(), address, &own.header.msg_namelen) == 0)
    name_ = own.name();
}

bool DatagramSocket::send(const std::string& receiver, Message message, int file) const {
  Envelope envelope;
  if (!receiver.starts_with('\0') || receiver.size() > sizeof envelope.address.sun_path) return false;
  envelope.message = message;
  envelope.header.msg_namelen = kNameOffset + receiver.copy(&envelope.address.sun_path[0], receiver.size());
  cmsghdr* const rights = CMSG_FIRSTHDR(&envelope.header);
  *rights = {.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &file, sizeof file);
  if (file < 0) envelope.header.msg_controllen = 0;
  return sendmsg(descriptor(), &envelope.header, MSG_NOSIGNAL) >= 0;
}

std::optional<DatagramSocket::Received> DatagramSocket::receive() const {
  Envelope envelope;
  if (recvmsg(descriptor(), &envelope.header, MSG_CMSG_CLOEXEC) < 0) return std::nullopt;
  int file = -1;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
      rights != nullptr && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof file))
    std::memcpy(&file, CMSG_DATA(rights), sizeof file);
  return Received{envelope.message, envelope.name(), Descriptor(file)};
}

}  // namespace sagitta
