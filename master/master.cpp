#include "master/master.hpp"

#include <spdlog/spdlog.h>

#include <cstdlib>

#include "common/system/awake_clock.hpp"
#include "common/system/watchdog.hpp"
#include "master/first_master.hpp"

namespace sagitta::master {

MasterEnding run_master(Listener& listener, Link& link, const MasterConfig& config,
                        const std::function<bool(Health)>& wants_drain, const std::function<void(Overview)>& publish) {
  using namespace std::chrono_literals;
  // Taking turns keeps a flood on one side from starving the other.
  constexpr int kMessagesPerTurn = 64;
  constexpr auto kLongestTurn = 5ms;
  constexpr auto kIdleWait = 50ms;
  constexpr auto kLongLoss = 30s;
  constexpr auto kLongLossOfMaster = 10s;  // its workers have ended by then
  constexpr auto kBetweenOverviews = 250ms;

  Watchdog watchdog(8s, "the master is stuck inside MPI and ends", EXIT_FAILURE);
  AwakeClock clock;
  Coordinator coordinator(listener, link, clock.now(), config, listener.endpoint());
  std::optional<FirstMaster> first;
  if (config.rank > 0) first.emplace(*config.masters, config.announced, clock.now());
  const std::array descriptors{listener.descriptors()[0], listener.descriptors()[1], link.descriptor(),
                               coordinator.descriptor()};
  bool is_ready = false;
  auto last_strong = clock.now();
  auto last_whole = last_strong;
  for (auto last_traffic = clock.now(), last_asked = last_traffic, next_overview = last_traffic;; watchdog.feed()) {
    const auto now = clock.now();
    int reports = 0;
    for (; reports < kMessagesPerTurn + link.members(); ++reports) {
      std::optional<Link::Packet> packet = link.receive();
      if (!packet) break;
      coordinator.on_report(*std::move(packet), now);
    }
    // Until every worker is known, a stream's credit and the status would be wrong.
    if (!is_ready && coordinator.is_ready()) {
      is_ready = true;
      if (wants_drain({is_ready, false})) coordinator.drain();  // `launch` must know before any client does
      if (publish) publish(coordinator.overview(now));
      if (first) {
        spdlog::info("master {} on {} is at {}", config.rank, host_name(), listener.endpoint());
      } else {
        spdlog::info("listening on {}", listener.endpoint());
      }
    }
    int requests = 0;
    while (is_ready && requests < kMessagesPerTurn) {
      std::optional<Incoming> incoming = listener.receive();
      if (!incoming) break;
      coordinator.on_request(*std::move(incoming), now);
      ++requests;
      if (clock.now() - now > kLongestTurn) break;
    }
    if (now - last_asked >= kIdleWait) {
      last_asked = now;
      if (!coordinator.has_lost_most()) last_strong = now;
      if (!coordinator.has_lost_master()) last_whole = now;
      if (wants_drain({is_ready, now - last_strong > kLongLoss || now - last_whole > kLongLossOfMaster}))
        coordinator.drain();
    }
    if (now >= next_overview) {
      next_overview = now + kBetweenOverviews;
      listener.close_idle_connections(now);
      if (publish) publish(coordinator.overview(now));
    }
    const std::optional<Ending> own = coordinator.advance(now);
    std::optional<MasterEnding> ending;
    if (own) ending = {*own, coordinator.all_alive(), coordinator.was_told_to_stop()};
    if (first) ending = first->exchange(coordinator, own, now);
    if (ending) {
      coordinator.finish(*ending);
      return *ending;
    }
    const bool is_transferring =
        link.is_transferring() || (config.masters != nullptr && config.masters->is_transferring());
    if (reports + requests > 0 || is_transferring) last_traffic = now;
    const bool has_more = (listener.has_input() && is_ready) || reports > kMessagesPerTurn;
    const bool must_poll =
        is_transferring || coordinator.is_waiting() || (coordinator.has_events() && link.needs_polling());
    const auto worked_until = clock.now();
    if (!has_more) link.wakeup().wait(must_poll ? poll_interval(now - last_traffic) : kIdleWait, descriptors);
    coordinator.note_turn(worked_until - now, clock.now() - worked_until);
  }
}

}  // namespace sagitta::master
