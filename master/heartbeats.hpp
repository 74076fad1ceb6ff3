#pragma once

#include <chrono>

namespace sagitta::master {

/// Between two messages to a rank that gets no news.
inline constexpr std::chrono::milliseconds kRankHeartbeat{500};
/// After which a rank is lost: twelve of its reports. Open MPI 4.1 never tells of a death, and no version of a
/// stopped rank.
inline constexpr std::chrono::seconds kRankSilence{3};
/// Ranks that are ready must not wait for a straggler longer than feeders do. It can still join later.
inline constexpr std::chrono::seconds kStragglerWait{10};

}  // namespace sagitta::master
