#include "master/local_users.hpp"

#include <fmt/core.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <sstream>

#include "common/files/printable.hpp"
#include "common/model/errors.hpp"

namespace sagitta::master {
namespace {

void put(const sockaddr_storage& end, __be16& port, __be32 (&address)[4]) {
  if (end.ss_family == AF_INET) {
    const auto& ipv4 = reinterpret_cast<const sockaddr_in&>(end);
    port = ipv4.sin_port;
    address[0] = ipv4.sin_addr.s_addr;
  } else {
    const auto& ipv6 = reinterpret_cast<const sockaddr_in6&>(end);
    port = ipv6.sin6_port;
    std::memcpy(&address, &ipv6.sin6_addr, sizeof address);
  }
}

/// Asks the kernel for the socket on this host that has these two ends; see sock_diag(7).
std::optional<uid_t> owner_of_tcp_socket(const sockaddr_storage& source, const sockaddr_storage& destination) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{{.nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
            {.sdiag_family = static_cast<__u8>(source.ss_family),
             .sdiag_protocol = IPPROTO_TCP,
             .idiag_states = ~0U,
             .id = {.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  put(source, request.body.id.idiag_sport, request.body.id.idiag_src);
  put(destination, request.body.id.idiag_dport, request.body.id.idiag_dst);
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

uid_t user_named(const std::string& name) {
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> strings(std::size_t{1} << 16);
  getpwnam_r(name.c_str(), &entry, strings.data(), strings.size(), &found);
  if (found != nullptr) return found->pw_uid;
  uid_t number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (error == std::errc{} && end == name.data() + name.size()) return number;
  throw SettingsError(
      fmt::format("--users: this host has no user '{}'; give names or numbers, such as alice,1001", printable(name)));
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
  if (own.ss_family != AF_UNIX) return owner_of_tcp_socket(other, own);
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return std::nullopt;
  return credentials.uid;
}

bool is_owner(std::optional<uid_t> user) {
  static const uid_t kOwn = geteuid();
  return user == kOwn || user == 0U;
}

std::vector<uid_t> LocalUsers::parse(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream names(list);
  std::vector<uid_t> users;
  for (std::string name; names >> name;) users.push_back(user_named(name));
  return users;
}

std::string LocalUsers::refusal_of(std::optional<uid_t> user) {
  const std::string rule = fmt::format("it serves only its own user (uid {}) and root", geteuid());
  if (!user) return rule + ", and the system does not tell it who you are; its operator can use keys or --insecure";
  return fmt::format("{}, and you are another user; its operator can admit you with --users {}", rule, *user);
}

bool LocalUsers::admits(std::optional<uid_t> user) const {
  return everyone || is_owner(user) || (user && std::ranges::count(named, *user) > 0);
}

}  // namespace sagitta::master
