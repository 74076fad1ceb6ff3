#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "common/event/event.hpp"

namespace sagitta {

/// Whether each id is one more than the last, as in most events.
bool are_consecutive(HitIds ids);

/// The rows by id and then by position, or nothing if their ids rise already. Events are reconstructed in this order,
/// so that the one in which the hits came cannot show in a result. Throws EventError for uneven columns.
std::vector<std::int32_t> order_by_id(const Hits& hits);

/// Two rows, the earlier first, whose one id shows that they are of two events. Where space points `may_share` the id
/// of a strip, that takes ids that start again. `order` is that of `order_by_id`.
std::optional<std::pair<std::int32_t, std::int32_t>> repeated_id(const Hits& hits,
                                                                 const std::vector<std::int32_t>& order,
                                                                 bool may_share);

Hits rearranged(const Hits& hits, const std::vector<std::int32_t>& order);

}  // namespace sagitta
