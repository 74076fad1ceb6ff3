#include "master/peer_user.hpp"

#include <fmt/core.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <sstream>

namespace sagitta::master {
namespace {

/// One end of a TCP connection, in the network's byte order. An IPv4 address is kept as ::ffff:a.b.c.d.
struct End {
  std::array<std::uint32_t, 4> address{};
  std::uint16_t port = 0;

  explicit End(const sockaddr_storage& name) {
    if (name.ss_family == AF_INET) {
      const auto& ipv4 = reinterpret_cast<const sockaddr_in&>(name);
      address = {0, 0, htonl(0xFFFF), ipv4.sin_addr.s_addr};
      port = ipv4.sin_port;
    } else {
      const auto& ipv6 = reinterpret_cast<const sockaddr_in6&>(name);
      std::memcpy(address.data(), &ipv6.sin6_addr, sizeof address);
      port = ipv6.sin6_port;
    }
  }

  [[nodiscard]] bool is_ipv4() const { return address[0] == 0 && address[1] == 0 && address[2] == htonl(0xFFFF); }
  [[nodiscard]] bool is_loopback() const {
    return is_ipv4() ? ntohl(address[3]) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
                     : address == decltype(address){0, 0, 0, htonl(1)};
  }
  /// As /proc/net/tcp6 writes it. /proc/net/tcp has only the last word of the address.
  [[nodiscard]] std::string text() const {
    return fmt::format("{:08X}{:08X}{:08X}{:08X}:{:04X}", address[0], address[1], address[2], address[3], ntohs(port));
  }
};

/// Finds the owner of the socket on this host that has these ends.
using Lookup = std::optional<uid_t> (*)(const End& source, const End& destination);

/// See sock_diag(7).
std::optional<uid_t> ask_inet_diag(const End& source, const End& destination) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{{.nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
            {.sdiag_family = static_cast<__u8>(source.is_ipv4() ? AF_INET : AF_INET6),
             .sdiag_protocol = IPPROTO_TCP,
             .idiag_states = ~0U,
             .id = {.idiag_sport = source.port,
                    .idiag_dport = destination.port,
                    .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  const int first_word = source.is_ipv4() ? 3 : 0;
  std::copy(source.address.begin() + first_word, source.address.end(), &request.body.id.idiag_src[0]);
  std::copy(destination.address.begin() + first_word, destination.address.end(), &request.body.id.idiag_dst[0]);
  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};
  const int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
  if (kernel < 0) return std::nullopt;
  const bool is_found = send(kernel, &request, sizeof request, 0) == sizeof request &&
                        recv(kernel, &reply, sizeof reply, 0) == sizeof reply &&
                        reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
  close(kernel);
  // A socket that was closed has no inode, and may show as root's. With no such connection, a listener is returned.
  if (!is_found || reply.body.idiag_inode == 0 || reply.body.idiag_state == TCP_LISTEN) return std::nullopt;
  return reply.body.idiag_uid;
}

/// The lines are: NUMBER SOURCE DESTINATION STATE QUEUES TIMER RETRANSMITS UID TIMEOUT INODE ...
std::optional<uid_t> search_proc_net(const End& source, const End& destination) {
  const std::string source_text = source.text();
  const std::string destination_text = destination.text();
  const std::string ipv4_prefix = fmt::format("{:016X}{:08X}", 0, htonl(0xFFFF));
  // A table that changes while it is read can skip a line, so a miss is checked once more.
  for (const bool is_ipv4 : {true, false, true, false}) {
    std::ifstream table(is_ipv4 ? "/proc/net/tcp" : "/proc/net/tcp6");
    const std::string prefix = is_ipv4 ? ipv4_prefix : "";
    for (std::string line, unused, from, to; std::getline(table, line);) {
      uid_t user = 0;
      std::uint64_t inode = 0;
      std::istringstream(line) >> unused >> from >> to >> unused >> unused >> unused >> unused >> user >> unused >>
          inode;
      if (inode != 0 && prefix + from == source_text && prefix + to == destination_text) return user;
    }
  }
  return std::nullopt;
}

std::optional<uid_t> assume_own_user(const End& source, const End& /*destination*/) {
  return source.is_loopback() ? std::optional(geteuid()) : std::nullopt;
}

/// The quickest that knows a connection of this process to itself. If none can be made, nothing is assumed.
Lookup try_lookups() {
  sockaddr_storage server{.ss_family = AF_INET};
  reinterpret_cast<sockaddr_in&>(server).sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  sockaddr_storage client{};
  auto* const server_name = reinterpret_cast<sockaddr*>(&server);
  socklen_t size = sizeof(sockaddr_in);
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int caller = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool is_connected = bind(listener, server_name, size) == 0 && listen(listener, 1) == 0 &&
                            getsockname(listener, server_name, &size) == 0 && connect(caller, server_name, size) == 0 &&
                            getsockname(caller, reinterpret_cast<sockaddr*>(&client), &size) == 0;
  const auto works = [&](Lookup lookup) { return !is_connected || lookup(End(client), End(server)) == geteuid(); };
  Lookup found = ask_inet_diag;
  if (!works(found)) found = works(search_proc_net) ? search_proc_net : assume_own_user;
  close(caller);
  close(listener);
  return found;
}

Lookup tcp_lookup() {
  static const Lookup kLookup = try_lookups();
  return kLookup;
}

}  // namespace

std::optional<uid_t> user_connected_to(int socket) {
  sockaddr_storage own{};
  sockaddr_storage other{};
  socklen_t own_size = sizeof own;
  socklen_t other_size = sizeof other;
  if (getsockname(socket, reinterpret_cast<sockaddr*>(&own), &own_size) != 0 ||
      getpeername(socket, reinterpret_cast<sockaddr*>(&other), &other_size) != 0)
    return std::nullopt;
  if (own.ss_family != AF_UNIX) return tcp_lookup()(End(other), End(own));
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return std::nullopt;
  return credentials.uid;
}

bool can_tell_tcp_users() { return tcp_lookup() != assume_own_user; }

}  // namespace sagitta::master
