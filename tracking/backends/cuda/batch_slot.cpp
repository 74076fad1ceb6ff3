#include "tracking/backends/cuda/batch_slot.hpp"

#include <algorithm>
#include <climits>
#include <utility>

namespace sagitta::cuda {

using tracking::Job;

void Flight::book(std::span<const HitColumns> events, const Cargo& cargo) {
  ground();
  failure_ = nullptr;
  events_ = events;
  cargo_ = cargo;
  berths_.clear();
  constexpr std::size_t kAlignment = 256;
  input_bytes_ = (events.size() * sizeof(Job) / kAlignment + 1) * kAlignment;
  std::size_t work_bytes = 0;
  header_words_ = 1 + events.size() * kWordsPerEvent;
  std::size_t most_words = header_words_;
  hits_ = most_hits_ = 0;
  for (const HitColumns& hits : events) {
    berths_.push_back({{*cargo.plan, static_cast<int>(hits.size()), cargo.growth}, input_bytes_, work_bytes});
    const tracking::JobLayout& layout = berths_.back().layout;
    input_bytes_ += layout.input_bytes();
    work_bytes += layout.work_bytes();
    most_words += static_cast<std::size_t>(layout.sizes().track_room) * (kWordsPerTrack + 1 + layout.sizes().stride);
    most_hits_ = std::max(most_hits_, hits.size());
    hits_ += hits.size();
  }
  if (most_words > INT_MAX) throw std::bad_alloc();
  fetched_words_ =
      std::min(most_words, header_words_ + static_cast<std::size_t>(words_per_hit_ * static_cast<double>(hits_)));
  device_work_.reserve(work_bytes);
  device_input_.reserve(input_bytes_);
  device_output_.reserve(most_words * sizeof(int));
  host_input_.reserve(input_bytes_);
  host_output_.reserve(fetched_words_ * sizeof(int));
  yet_to_board_ = events.size();
}

void Flight::board(std::size_t event) {
  const Berth& berth = berths_[event];
  berth.layout.write_input(events_[event], host_input_.data() + berth.input);
  Job& job = host_input_.data<Job>()[event];
  job = berth.layout.job_at(device_input_.data() + berth.input, device_work_.data() + berth.work, *cargo_.tables);
  job.shared = true;
  if (--yet_to_board_ == 0) depart();
}

void Flight::depart() {
  check(cudaSetDevice(cargo_.gpu));
  is_away_ = true;
  stream_.upload(device_input_.data(), host_input_.data(), input_bytes_);
  enqueue_pipeline({device_input_.data<Job>(), device_output_.data<int>(), static_cast<int>(events_.size()),
                    static_cast<int>(most_hits_)},
                   *cargo_.tables, stream_);
  stream_.download(host_output_.data(), device_output_.data(), fetched_words_ * sizeof(int));
}

void Flight::arrive() {
  check(cudaSetDevice(cargo_.gpu));
  stream_.wait();
  const auto words = static_cast<std::size_t>(*host_output_.data<int>());
  constexpr double kMargin = 1.15;
  constexpr double kMemory = 0.98;
  words_per_hit_ = std::max(kMemory * words_per_hit_,
                            kMargin * static_cast<double>(words - header_words_) / static_cast<double>(hits_));
  if (words > fetched_words_) {
    host_output_.reserve(words * sizeof(int));
    stream_.download(host_output_.data(), device_output_.data(), words * sizeof(int));
    stream_.wait();
  }
  is_away_ = false;
}

tracking::RawTracks Flight::result(std::size_t event) {
  {
    const std::scoped_lock lock(arrival_);
    try {
      if (is_away_ && !failure_) arrive();
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (failure_) std::rethrow_exception(failure_);
  }
  const int* const words = host_output_.data<int>();
  const PackedEvent& packed = reinterpret_cast<const PackedEvent*>(words + 1)[event];
  return {packed.tally, reinterpret_cast<const Track*>(words + packed.tracks), words + packed.hits, 0,
          words + packed.first_hit};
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
