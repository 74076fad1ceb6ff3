#pragma once

#include <memory>
#include <vector>

#include "common/wire/link.hpp"
#include "proto/cluster.pb.h"

namespace sagitta::master {

/// What the first master knows of the others. No event passes between masters, only figures and the word to stop.
class OtherMasters {
 public:
  /// Without a link there are none.
  OtherMasters(Link* link, Clock::time_point now);

  /// Reads what has come, notices losses, and sends what is due. Returns a sample if one has come.
  std::shared_ptr<const proto::Sample> exchange(bool is_draining, Clock::time_point now);
  /// Asks all for their figures at the next exchange.
  void ask() { ++question_; }
  void send_quit(bool is_drained, bool all_alive);

  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  [[nodiscard]] bool has_lost_any() const;
  /// Whether one of them says so, even one that is lost since.
  [[nodiscard]] bool any(bool (proto::Standing::*says)() const) const;
  /// Whether all that are not lost say so.
  [[nodiscard]] bool all(bool (proto::Standing::*say)() const) const;
  [[nodiscard]] bool all_have_answered() const;
  [[nodiscard]] int workers() const;
  [[nodiscard]] int workers_alive() const;

  /// Adds their figures. A lost one has its counts, but no streams, and its workers are lost with it.
  void describe(proto::Figures& figures) const;
  void announce(proto::Opened& opened) const;

 private:
  struct Member {
    proto::Standing standing;
    proto::Call last_call;
    bool is_lost = false;
    Clock::time_point last_heard, last_sent;
  };

  void lose(int index);

  Link* link_;
  std::vector<Member> members_;
  std::uint64_t question_ = 0;
  Clock::time_point started_;
};

}  // namespace sagitta::master
