#pragma once

#include <sys/types.h>

#include <optional>

namespace sagitta::master {

/// Who holds the other end of a connected Unix or TCP socket. Nothing if that is on another host, or has closed.
std::optional<uid_t> user_connected_to(int socket);

/// False on a system with neither inet_diag nor /proc/net/tcp. There every peer on loopback is taken for the user of
/// this process, who would otherwise be locked out.
bool can_tell_tcp_users();

}  // namespace sagitta::master
