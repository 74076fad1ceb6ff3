#include "worker/cuda/flight.hpp"

#include <algorithm>
#include <climits>
#include <exception>
#include <vector>

#include "worker/tracking/job_layout.hpp"

namespace sagitta::cuda {

using tracking::Job;

void for_each_index(std::size_t count, int threads, const std::function<void(std::size_t)>& work) {
  std::exception_ptr failure;
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (count > 1)
  for (std::size_t index = 0; index < count; ++index) {
    try {
      work(index);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Flight::depart(std::span<const HitColumns> events, const Cargo& cargo) {
  ground();
  struct Berth {
    tracking::JobLayout layout;
    std::size_t input, work;
  };
  std::vector<Berth> berths;
  berths.reserve(events.size());
  constexpr std::size_t kAlignment = 256;
  std::size_t input_bytes = (events.size() * sizeof(Job) / kAlignment + 1) * kAlignment;
  std::size_t work_bytes = 0;
  std::size_t most_hits = 0;
  header_words_ = 1 + events.size() * kWordsPerEvent;
  std::size_t most_words = header_words_;
  hits_ = 0;
  for (const HitColumns& hits : events) {
    berths.push_back({{cargo.plan, static_cast<int>(hits.size()), cargo.growth}, input_bytes, work_bytes});
    const tracking::JobLayout& layout = berths.back().layout;
    input_bytes += layout.input_bytes();
    work_bytes += layout.work_bytes();
    most_words += static_cast<std::size_t>(layout.sizes().track_room) * (kWordsPerTrack + 1 + layout.sizes().stride);
    most_hits = std::max(most_hits, hits.size());
    hits_ += hits.size();
  }
  if (most_words > INT_MAX) throw std::bad_alloc();
  fetched_words_ =
      std::min(most_words, header_words_ + static_cast<std::size_t>(words_per_hit_ * static_cast<double>(hits_)));
  std::byte* const work = device_work_.at_least(work_bytes);
  std::byte* const input = device_input_.at_least(input_bytes);
  int* const packed = reinterpret_cast<int*>(device_output_.at_least(most_words * sizeof(int)));
  std::byte* const staged = host_input_.at_least(input_bytes);
  std::byte* const fetched = host_output_.at_least(fetched_words_ * sizeof(int));

  for_each_index(events.size(), cargo.threads, [&](std::size_t event) {
    const Berth& berth = berths[event];
    berth.layout.write_input(events[event], staged + berth.input);
    Job& job = reinterpret_cast<Job*>(staged)[event];
    job = berth.layout.job_at(input + berth.input, work + berth.work, cargo.tables);
    job.shared = true;
  });
  is_away_ = true;
  stream_.upload(input, staged, input_bytes);
  enqueue_pipeline(
      {reinterpret_cast<const Job*>(input), packed, static_cast<int>(events.size()), static_cast<int>(most_hits)},
      cargo.tables, stream_);
  stream_.download(fetched, packed, fetched_words_ * sizeof(int));
  packed_ = packed;
  fetched_ = reinterpret_cast<const int*>(fetched);
}

void Flight::arrive() {
  stream_.wait();
  is_away_ = false;
  const auto words = static_cast<std::size_t>(fetched_[0]);
  constexpr double kMargin = 1.15;
  constexpr double kMemory = 0.98;
  words_per_hit_ = std::max(kMemory * words_per_hit_,
                            kMargin * static_cast<double>(words - header_words_) / static_cast<double>(hits_));
  if (words <= fetched_words_) return;
  std::byte* const fetched = host_output_.at_least(words * sizeof(int));
  stream_.download(fetched, packed_, words * sizeof(int));
  stream_.wait();
  fetched_ = reinterpret_cast<const int*>(fetched);
}

tracking::RawTracks Flight::result(std::size_t event) const {
  const PackedEvent& packed = reinterpret_cast<const PackedEvent*>(fetched_ + 1)[event];
  return {packed.tally, reinterpret_cast<const Track*>(fetched_ + packed.tracks), fetched_ + packed.hits, 0,
          fetched_ + packed.first_hit};
}

void Flight::ground() {
  if (std::exchange(is_away_, false)) stream_.wait();
}

void Flight::release_memory() {
  ground();
  device_input_.release();
  device_work_.release();
  device_output_.release();
}

}  // namespace sagitta::cuda
