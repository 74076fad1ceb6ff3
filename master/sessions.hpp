#pragma once

#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/event/menu.hpp"
#include "common/system/wakeup.hpp"
#include "common/wire/shared_memory.hpp"
#include "master/client_port.hpp"
#include "master/scheduler.hpp"
#include "proto/cluster.pb.h"

namespace sagitta::master {

/// Results that go in one message, and the credit that their events hold.
struct Parcel {
  proto::Reply reply = new_reply();
  Payload payload;
  Load load;
};

/// A client's open stream.
struct Session {
  StreamId id = 0;
  Peer peer;
  proto::Stream for_workers;
  proto::StreamStatus status;
  std::uint64_t feeder = 0;
  bool is_packed = false;
  std::shared_ptr<SharedMemory> memory;  ///< may be null
  Menu menu;
  Load credit;
  Load load;  ///< submitted, and not yet answered into the socket
  std::deque<Parcel> outbox;
  Clock::time_point last_heard, last_accepted;
  Clock::time_point silent_until;  ///< it gets no heartbeat before

  /// The event's credit comes back only when the socket takes the result, so a client that does not read stops itself.
  /// The lists are those that are not in the event's slot.
  void add_result(proto::Result result, SharedBytes lists, std::size_t weight);
};

/// The open streams, and the sending of what they are owed.
class Sessions {
 public:
  /// Streams are numbered in these steps from `first_id`, so that no two masters give the same number.
  Sessions(ClientPort& port, StreamId first_id, StreamId step) : port_(port), next_id_(first_id), step_(step) {}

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
  StreamId next_id_, step_;
};

}  // namespace sagitta::master
