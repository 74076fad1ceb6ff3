// An order travels as its events' batch, the message and the message's length. The hits are most of it, and so are
// neither copied into the message nor out of it.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>

#include "common/wire/convert.hpp"
#include "proto/cluster.pb.h"

namespace sagitta {

/// The order has the events' ids.
inline std::string seal_order(EventBatch batch, proto::Order& order) {
  std::string bytes = batch.size() > 0 ? put(std::move(batch), *order.mutable_events()) : std::string();
  const std::size_t start = bytes.size();
  order.AppendToString(&bytes);
  const auto length = static_cast<std::uint32_t>(bytes.size() - start);
  bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
  return bytes;
}

struct OpenedOrder {
  proto::Order order;
  EventBatch batch;
};

inline OpenedOrder open_order(std::string bytes) {
  std::uint32_t length = 0;
  if (bytes.size() >= sizeof length) std::memcpy(&length, &bytes[bytes.size() - sizeof length], sizeof length);
  if (length + sizeof length <= bytes.size()) {
    const std::size_t start = bytes.size() - sizeof length - length;
    if (proto::Order order; order.ParseFromArray(&bytes[start], static_cast<int>(length))) {
      if (auto batch = batch_of(order.events(), std::move(bytes), start)) return {std::move(order), *std::move(batch)};
    }
  }
  throw std::logic_error("the master's order is malformed");
}

}  // namespace sagitta
