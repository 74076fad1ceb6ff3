#pragma once

#include <cstdint>
#include <unordered_map>

#include "common/detector/detector.hpp"
#include "common/event/reconstructor.hpp"
#include "common/event/sampling.hpp"

namespace sagitta::worker {

/// Drops from a worker's answers the tracks that their streams do not keep, but for the samples that clients ask for.
class KeepFilter {
 public:
  void expect(std::uint64_t event, std::size_t hits, std::uint64_t stream, const Search& search) {
    if (search.keep != Keep::kAll) events_[event] = {stream, hits, search.keep, search.sends_samples};
  }

  void apply(Answer& answer) {
    const auto entry = events_.extract(answer.id);
    if (entry.empty() || answer.result.error()) return;
    const Event& event = entry.mapped();
    if (!event.sends_samples || !samplers_[event.stream].takes(event.hits, answer.result.columns()))
      apply_keep(event.keep, answer.result);
  }

  void close(std::uint64_t stream) {
    samplers_.erase(stream);
    std::erase_if(events_, [&](const auto& entry) { return entry.second.stream == stream; });
  }

 private:
  struct Event {
    std::uint64_t stream;
    std::size_t hits;
    Keep keep;
    bool sends_samples;
  };

  std::unordered_map<std::uint64_t, Event> events_;
  std::unordered_map<std::uint64_t, EventSampler> samplers_;
};

}  // namespace sagitta::worker
