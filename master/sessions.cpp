#include "master/sessions.hpp"

#include <algorithm>
#include <utility>

#include "common/wire/result_message.hpp"

namespace sagitta::master {

void Session::add_result(proto::Result result, SharedBytes lists, std::size_t weight) {
  // Results are about as large as their events. A client gets none of a message before all of it has come.
  constexpr std::size_t kFullParcel = std::size_t{4} << 20;
  if (outbox.empty() || (outbox.back().load.bytes >= kFullParcel)) outbox.emplace_back();
  Parcel& parcel = outbox.back();
  parcel.load.add(weight);
  if (is_packed) {
    parcel.payload.append(std::move(lists));
  } else {
    put_inline(lists.view, result);
  }
  parcel.reply.mutable_results()->mutable_results()->Add(std::move(result));
}

Session& Sessions::open(const Peer& peer, Clock::time_point now) {
  Session& session = sessions_[next_id_];
  session.id = streams_[peer] = std::exchange(next_id_, next_id_ + step_);
  session.peer = peer;
  session.last_heard = session.last_accepted = now;
  return session;
}

void Sessions::close(StreamId stream) {
  streams_.erase(sessions_.at(stream).peer);
  sessions_.erase(stream);
}

Session* Sessions::find(const Peer& peer) {
  const auto stream = streams_.find(peer);
  return stream == streams_.end() ? nullptr : find(stream->second);
}

Session* Sessions::find(StreamId stream) {
  const auto session = sessions_.find(stream);
  return session == sessions_.end() ? nullptr : &session->second;
}

std::vector<StreamId> Sessions::flush(const proto::Reply* heartbeat, Clock::time_point now) {
  constexpr std::chrono::seconds kExpiry{60};
  std::vector<StreamId> ended;
  for (auto& [id, session] : sessions_) {
    if (session.outbox.empty() && (heartbeat == nullptr || now < session.silent_until)) continue;
    Delivery delivery{};
    do {
      delivery = session.outbox.empty()
                     ? port_.send(session.peer, *heartbeat)
                     : port_.send(session.peer, session.outbox.front().reply, session.outbox.front().payload);
      if (delivery != Delivery::kSent) break;
      // A client that waits for results need not speak.
      if (session.load.events > 0) session.last_heard = now;
      session.last_accepted = now;
      if (session.outbox.empty()) break;
      const Load sent = session.outbox.front().load;
      session.load = {session.load.events - sent.events, session.load.bytes - sent.bytes};
      session.outbox.pop_front();
    } while (!session.outbox.empty());
    if (delivery == Delivery::kGone || now - std::min(session.last_heard, session.last_accepted) > kExpiry)
      ended.push_back(id);
  }
  return ended;
}

bool Sessions::has_unsent() const {
  return std::ranges::any_of(sessions_, [](const auto& entry) { return !entry.second.outbox.empty(); });
}

}  // namespace sagitta::master
