#include "tracking/backends/cpu/cpu_device.hpp"

#include <cstring>

#include "tracking/backends/job_layout.hpp"

namespace sagitta::cpu {

std::string CpuDevice::name() const { return std::string("cpu ") + target_.name; }

std::byte* CpuDevice::block_of(std::size_t bytes) {
  // Only the pages that an event touches become memory. One huge event must not keep them for good.
  constexpr std::size_t kAlwaysKept = std::size_t{256} << 20;
  if (bytes > block_bytes_ || (block_bytes_ > kAlwaysKept && bytes < block_bytes_ / 8)) {
    block_.reset();
    block_bytes_ = 0;
    const std::size_t lines = bytes * 5 / 4 / sizeof(Line) + 1;
    block_ = std::make_unique_for_overwrite<Line[]>(lines);
    block_bytes_ = lines * sizeof(Line);
  }
  return block_[0].bytes;
}

void CpuDevice::run(const std::shared_ptr<const tracking::Plan>& plan, std::span<const HitColumns> events, int growth,
                    const Deliver& deliver) {
  for (std::size_t event = 0; event < events.size(); ++event) {
    const tracking::JobLayout layout(*plan, shape_of(events[event]), growth);
    std::byte* const block = block_of(layout.input_bytes() + layout.work_bytes());
    layout.write_input(events[event], block);
    tracking::Job job = layout.job_at(block, block + layout.input_bytes(), plan->tables());
    std::memset(job.work.counters, 0, job.zeroed_words * sizeof(int));

    target_.reconstruct(job, {&control(), profile_});
    if (out_of_time()) job.work.counters->status_flags |= tracking::kOutOfTime;
    deliver(event, {*job.work.counters, job.work.tracks, job.work.clusters, job.work.track_hits, job.stride});
  }
}

}  // namespace sagitta::cpu
