#include "master/master.hpp"

#include <spdlog/spdlog.h>

#include <cstdlib>

#include "common/system/awake_clock.hpp"
#include "common/system/watchdog.hpp"

namespace sagitta::master {

MasterEnding run_master(Listener& listener, Link& link, const std::function<bool(Health)>& wants_drain,
                        const std::function<void(Overview)>& publish) {
  using namespace std::chrono_literals;
  // Taking turns keeps a flood on one side from starving the other.
  constexpr int kMessagesPerTurn = 64;
  constexpr auto kLongestTurn = 5ms;
  constexpr auto kIdleWait = 50ms;
  constexpr auto kLongLoss = 30s;
  constexpr auto kBetweenOverviews = 250ms;

  Watchdog watchdog(8s, "the master is stuck inside MPI and ends", EXIT_FAILURE);
  AwakeClock clock;
  Coordinator coordinator(listener, link, clock.now());
  bool is_ready = false;
  auto last_strong = clock.now();
  for (auto last_traffic = clock.now(), last_asked = last_traffic, next_overview = last_traffic;; watchdog.feed()) {
    const auto now = clock.now();
    int reports = 0;
    for (std::optional<Link::Packet> packet; reports < kMessagesPerTurn + link.workers() && (packet = link.receive());
         ++reports) {
      coordinator.on_report(*packet, now);
    }
    // Until every worker is known, a stream's credit and the status would be wrong.
    if (!is_ready && coordinator.is_ready()) {
      is_ready = true;
      if (wants_drain({is_ready, false})) coordinator.drain();  // `launch` must know before any client does
      if (publish) publish(coordinator.overview(now));
      spdlog::info("listening on {}", listener.endpoint());
    }
    int requests = 0;
    for (std::optional<Incoming> incoming;
         is_ready && requests < kMessagesPerTurn && (incoming = listener.receive());) {
      coordinator.on_request(*incoming, now);
      ++requests;
      if (clock.now() - now > kLongestTurn) break;
    }
    if (now - last_asked >= kIdleWait) {
      last_asked = now;
      if (!coordinator.has_lost_most()) last_strong = now;
      if (wants_drain({is_ready, now - last_strong > kLongLoss})) coordinator.drain();
    }
    if (now >= next_overview) {
      next_overview = now + kBetweenOverviews;
      listener.close_idle_connections(now);
      if (publish) publish(coordinator.overview(now));
    }
    if (const auto ending = coordinator.advance(now)) {
      coordinator.finish(*ending);
      return {*ending, coordinator.all_alive(), coordinator.was_told_to_stop()};
    }
    if (reports + requests > 0 || link.is_transferring()) last_traffic = now;
    if ((listener.has_input() && is_ready) || reports > kMessagesPerTurn) continue;
    link.wakeup().wait(
        coordinator.is_busy() ? (link.needs_polling() ? poll_interval(now - last_traffic) : 2ms) : kIdleWait,
        listener.descriptors());
  }
}

}  // namespace sagitta::master
