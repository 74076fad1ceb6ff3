#include "tracking/backends/cuda/batch_slot.hpp"

#include <algorithm>
#include <climits>
#include <utility>

namespace sagitta::cuda {

using tracking::Job;

void BatchSlot::reserve(std::span<const HitColumns> events, const Context& context) {
  wait();
  failure_ = nullptr;
  events_ = events;
  context_ = context;
  layouts_.clear();
  constexpr std::size_t kAlignment = 256;
  input_bytes_ = (events.size() * sizeof(Job) / kAlignment + 1) * kAlignment;
  std::size_t work_bytes = 0;
  header_words_ = 1 + events.size() * kWordsPerEvent;
  std::size_t most_words = header_words_;
  hits_ = most_hits_ = 0;
  for (const HitColumns& hits : events) {
    layouts_.push_back({{*context.plan, shape_of(hits), context.growth}, input_bytes_, work_bytes});
    const tracking::JobLayout& layout = layouts_.back().layout;
    input_bytes_ += layout.input_bytes();
    work_bytes += layout.work_bytes();
    most_words +=
        static_cast<std::size_t>(layout.sizes().track_capacity) * (kWordsPerTrack + 1 + layout.sizes().stride);
    most_words += hits.are_cells ? hits.size() * kWordsPerCluster : 0;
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
  unstaged_ = events.size();
}

void BatchSlot::stage(std::size_t event) {
  const EventLayout& placed = layouts_[event];
  placed.layout.write_input(events_[event], host_input_.data() + placed.input);
  Job& job = host_input_.data<Job>()[event];
  job = placed.layout.job_at(device_input_.data() + placed.input, device_work_.data() + placed.work, *context_.tables);
  job.shared = true;
  if (--unstaged_ == 0) launch();
}

void BatchSlot::launch() {
  check(cudaSetDevice(context_.gpu));
  is_launched_ = true;
  stream_.upload(device_input_.data(), host_input_.data(), input_bytes_);
  enqueue_pipeline({device_input_.data<Job>(), device_output_.data<int>(), static_cast<int>(events_.size()),
                    static_cast<int>(most_hits_)},
                   *context_.tables, stream_);
  stream_.download(host_output_.data(), device_output_.data(), fetched_words_ * sizeof(int));
}

void BatchSlot::fetch() {
  check(cudaSetDevice(context_.gpu));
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
  is_launched_ = false;
}

tracking::RawTracks BatchSlot::result(std::size_t event) {
  {
    const std::scoped_lock lock(fetch_mutex_);
    try {
      if (is_launched_ && !failure_) fetch();
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (failure_) std::rethrow_exception(failure_);
  }
  const int* const words = host_output_.data<int>();
  const PackedEvent& packed = reinterpret_cast<const PackedEvent*>(words + 1)[event];
  return {packed.counters,
          reinterpret_cast<const Track*>(words + packed.tracks),
          reinterpret_cast<const tracking::RawCluster*>(words + packed.clusters),
          words + packed.hits,
          0,
          words + packed.first_hit};
}

void BatchSlot::wait() {
  if (std::exchange(is_launched_, false)) stream_.wait();
}

void BatchSlot::release_memory() {
  wait();
  device_input_.release();
  device_work_.release();
  device_output_.release();
}

}  // namespace sagitta::cuda
