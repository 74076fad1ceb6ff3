#pragma once

#include <arpa/inet.h>

#include <string>

namespace sagitta::master {

/// Whether a numeric address is one that only this host can reach.
inline bool is_loopback(const std::string& address) {
  in_addr number{};
  const std::string ipv4 = address.starts_with("::ffff:") ? address.substr(7) : address;
  return address == "::1" ||
         (inet_pton(AF_INET, ipv4.c_str(), &number) == 1 && ntohl(number.s_addr) >> 24 == IN_LOOPBACKNET);
}

}  // namespace sagitta::master
