#pragma once

#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/event/menu.hpp"
#include "common/system/wakeup.hpp"
#include "master/client_port.hpp"
#include "master/scheduler.hpp"
#include "proto/cluster.pb.h"

namespace sagitta::master {

/// Results that go in one message, and the credit that their events hold.
struct Parcel {
  proto::Reply reply = new_reply();
  Load load;
};

/// A client's open stream.
struct Session {
  StreamId id = 0;
  Peer peer;
  proto::Stream for_workers;
  proto::StreamStatus status;
  Menu menu;
  Load credit;
  Load load;  ///< submitted, and not yet answered into the socket
  std::deque<Parcel> outbox;
  Clock::time_point last_heard, last_accepted;
  Clock::time_point silent_until;  ///< it gets no heartbeat before

  /// The event's credit comes back only when the socket takes the result, so a client that does not read stops itself.
  proto::Result& add_result(std::uint64_t event_id, std::size_t weight) {
    // Results are about as large as their events, and a Protobuf message has a largest size.
    constexpr std::size_t kFullParcel = std::size_t{4} << 20;
    if (outbox.empty() || outbox.back().load.bytes >= kFullParcel) outbox.emplace_back();
    outbox.back().load.add(weight);
    proto::Result& result = *outbox.back().reply.mutable_results()->add_results();
    result.set_id(event_id);
    return result;
  }
};

/// The open streams, and the sending of what they are owed.
class Sessions {
 public:
  explicit Sessions(ClientPort& port) : port_(port) {}

  Session& open(const Peer& peer, Clock::time_point now);
  void close(StreamId stream);
  Session* find(const Peer& peer);
  Session* find(StreamId stream);
  [[nodiscard]] std::unordered_map<StreamId, Session>& all() { return sessions_; }

  /// Sends results and, if given, a heartbeat. Returns the streams whose clients are gone, silent or deaf.
  std::vector<StreamId> flush(const proto::Reply* heartbeat, Clock::time_point now);
  [[nodiscard]] bool has_unsent() const;

 private:
  ClientPort& port_;
  std::unordered_map<StreamId, Session> sessions_;
  std::unordered_map<Peer, StreamId> streams_;
  StreamId next_id_ = 1;
};

}  // namespace sagitta::master
