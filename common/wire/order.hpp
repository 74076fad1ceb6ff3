// An order travels as its events' hits, the message and the message's length. The hits are most of it, and so are
// neither copied into the message nor out of it.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "proto/cluster.pb.h"

namespace sagitta {

inline std::string seal_order(std::string hits, const proto::Order& order) {
  const std::size_t start = hits.size();
  order.AppendToString(&hits);
  const auto length = static_cast<std::uint32_t>(hits.size() - start);
  hits.append(reinterpret_cast<const char*>(&length), sizeof length);
  return hits;
}

inline proto::Order order_in(std::string_view bytes) {
  std::uint32_t length = 0;
  proto::Order order;
  if (bytes.size() >= sizeof length) {
    std::memcpy(&length, bytes.end() - sizeof length, sizeof length);
    bytes.remove_suffix(sizeof length);
    if (length <= bytes.size() && order.ParseFromArray(bytes.end() - length, static_cast<int>(length))) return order;
  }
  throw std::logic_error("the master's order is malformed");
}

}  // namespace sagitta
