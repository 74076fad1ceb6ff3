#include "master/endpoints.hpp"

#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <memory>
#include <optional>

#include "common/event/errors.hpp"
#include "common/system/host.hpp"
#include "master/loopback.hpp"

namespace sagitta::master {
namespace {

constexpr std::size_t kSchemeLength = 6;

struct TcpEndpoint {
  explicit TcpEndpoint(const std::string& endpoint)
      : host(endpoint.substr(kSchemeLength, endpoint.rfind(':') - kSchemeLength)),
        port(endpoint.substr(endpoint.rfind(':') + 1)) {
    std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
  }

  [[nodiscard]] bool is_ipv6() const { return host.contains(':'); }
  [[nodiscard]] bool is_any_address() const { return host == "*" || host == "0.0.0.0" || host == "::"; }
  [[nodiscard]] std::string text() const {
    return fmt::format("tcp://{}:{}", is_ipv6() ? '[' + host + ']' : host, port);
  }

  std::string host, port;
};

const unsigned char* bytes_in(const sockaddr* address, int family) {
  return family == AF_INET
             ? reinterpret_cast<const unsigned char*>(&reinterpret_cast<const sockaddr_in*>(address)->sin_addr)
             : &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr.s6_addr[0];
}

/// The address of this host that is the wanted one or, with `in_its_network`, lies in the same network.
std::optional<std::string> own_address(const sockaddr* wanted, bool in_its_network) {
  ifaddrs* interfaces = nullptr;
  getifaddrs(&interfaces);
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(interfaces, &freeifaddrs);
  const int family = wanted->sa_family;
  for (const ifaddrs* next = interfaces; next != nullptr; next = next->ifa_next) {
    if (next->ifa_addr == nullptr || next->ifa_netmask == nullptr || next->ifa_addr->sa_family != family) continue;
    const unsigned char* own = bytes_in(next->ifa_addr, family);
    const unsigned char* mask = bytes_in(next->ifa_netmask, family);
    const bool is_masked = in_its_network || (next->ifa_flags & IFF_LOOPBACK) != 0;
    bool agrees = true;
    for (std::size_t byte = 0; byte < (family == AF_INET ? sizeof(in_addr) : sizeof(in6_addr)); ++byte)
      agrees = agrees && ((own[byte] ^ bytes_in(wanted, family)[byte]) & (is_masked ? mask[byte] : 0xFF)) == 0;
    std::array<char, INET6_ADDRSTRLEN> text{};
    if (agrees) return inet_ntop(family, own, text.data(), text.size());
  }
  return std::nullopt;
}

/// Null if it has none.
std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> address_of(const std::string& host, int flags) {
  const addrinfo hints{.ai_flags = flags};
  addrinfo* found = nullptr;
  return {getaddrinfo(host.c_str(), nullptr, &hints, &found) == 0 ? found : nullptr, &freeaddrinfo};
}

/// Listening on every address instead could open the service to a network that the user has kept it from.
std::string own_address_beside(const TcpEndpoint& first) {
  const auto wanted = address_of(first.host, AI_NUMERICHOST);
  if (first.is_any_address() || !wanted) return first.host;
  if (auto own = own_address(wanted->ai_addr, true)) return *std::move(own);
  throw SettingsError(
      fmt::format("{} has no address in the network of {} for its master; name an interface or * in --listen",
                  host_name(), first.host));
}

}  // namespace

std::string bindable(const std::string& endpoint) {
  constexpr std::string_view kLocalhost = "tcp://localhost:";
  return endpoint.starts_with(kLocalhost) ? "tcp://127.0.0.1:" + endpoint.substr(kLocalhost.size()) : endpoint;
}

bool is_local(const std::string& endpoint) {
  return endpoint.starts_with("ipc://") ||
         (endpoint.starts_with("tcp://") && is_loopback(TcpEndpoint(bindable(endpoint)).host));
}

bool is_this_host(const std::string& name) {
  if (name == host_name()) return true;
  const auto address = address_of(name, 0);
  return address && own_address(address->ai_addr, false);
}

std::string endpoint_at(const MasterPlace& place, const std::string& first) {
  if (place.rank == 0) return first;
  // Hosts may share a folder.
  if (!first.starts_with("tcp://"))
    return first + '.' + (place.host.empty() || place.index_on_host > 0 ? std::to_string(place.rank) : place.host);
  TcpEndpoint own(first);
  if (!place.is_beside_first && !is_local(first)) own.host = own_address_beside(own);
  int port = 0;
  std::from_chars(own.port.data(), own.port.data() + own.port.size(), port);
  // Only a firewall needs to know the port, and another service may have the next one.
  const bool takes_any_port = port == 0 || (is_local(first) && place.index_on_host > 0);
  own.port = takes_any_port ? "*" : std::to_string(port + place.index_on_host);
  return own.text();
}

std::string announcement_of(const MasterPlace& place, const std::string& bound) {
  if (is_local(bound) && !place.is_beside_first) return "";
  if (bound.starts_with("ipc://@")) return bound;
  if (bound.starts_with("ipc://")) return "ipc://" + std::filesystem::absolute(bound.substr(kSchemeLength)).string();
  TcpEndpoint announced(bound);
  if (place.is_beside_first) {
    announced.host = "*";
  } else if (announced.is_any_address()) {
    announced.host = place.host.empty() ? host_name() : place.host;
  }
  return announced.text();
}

}  // namespace sagitta::master
