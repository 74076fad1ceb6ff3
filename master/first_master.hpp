#pragma once

#include <optional>
#include <string>

#include "master/coordinator.hpp"

namespace sagitta::master {

/// Another master's line to the first, which speaks for the service and decides when it ends.
class FirstMaster {
 public:
  FirstMaster(Link& link, std::string announced, Clock::time_point now)
      : link_(link), announced_(std::move(announced)), last_heard_(now), next_report_(now) {}

  /// Takes what `Coordinator::advance` has returned, and says whether this master ends. One that has drained waits
  /// for the others, since all ranks must agree on finalising MPI.
  std::optional<MasterEnding> exchange(Coordinator& coordinator, std::optional<Ending> own, Clock::time_point now);

  /// The last word of a master that has no coordinator yet.
  static void say_cannot_start(Link& link);

 private:
  void report(Coordinator& coordinator, std::optional<Ending> own, bool with_sample, Clock::time_point now);

  Link& link_;
  std::string announced_;
  proto::Standing said_;  ///< without the figures
  Clock::time_point last_heard_, next_report_;
};

}  // namespace sagitta::master
