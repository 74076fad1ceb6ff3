#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

namespace sagitta {

std::string host_name();
/// The same for two processes only if they share a kernel and a network namespace, and so can reach each other's
/// abstract Unix sockets.
const std::string& host_identity();
/// Those that the calling thread may run on.
int usable_cores();
/// For ZeroMQ, which spreads connections over them. One moves a few GB/s.
inline int socket_threads() { return std::clamp(usable_cores() / 4, 1, 8); }
/// Never 0, and hard to guess.
std::uint64_t random_id();

}  // namespace sagitta
