#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "worker/cuda/gpus.hpp"
#include "worker/cuda/kernels.hpp"
#include "worker/cuda/resources.hpp"
#include "worker/tracking/job_layout.hpp"

namespace sagitta::cuda {
namespace {

using tracking::Job;
using tracking::JobLayout;
using tracking::Plan;
using tracking::Tally;

constexpr std::size_t kMostEventsPerLaunch = 4096;  // a grid has at most 65,535 rows

constexpr std::size_t aligned(std::size_t bytes) { return (bytes + 255) / 256 * 256; }

class CudaDevice : public tracking::Device {
 public:
  explicit CudaDevice(std::string name) : name_(std::move(name)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::size_t batch_hits() const override { return 1'000'000; }

 protected:
  void run(const std::shared_ptr<const Plan>& plan, std::span<const HitColumns> events, int growth,
           const Deliver& deliver) override {
    if (plan != plan_) upload(plan);
    std::size_t limit = kMostEventsPerLaunch;
    for (std::size_t first = 0; first < events.size();) {
      const std::size_t count = std::min(limit, events.size() - first);
      std::vector<tracking::RawTracks> results;
      try {
        results = run_batch(events.subspan(first, count), growth);
      } catch (const std::bad_alloc&) {
        if (count == 1) throw;
        limit = count / 2;
        continue;
      }
      for (const tracking::RawTracks& raw : results) deliver(first++, raw);
    }
  }

 private:
  void upload(const std::shared_ptr<const Plan>& plan) {
    plan_.reset();
    std::byte* const copy = device_tables_.at_least(plan->bytes().size());
    stream_.upload(copy, plan->bytes().data(), plan->bytes().size());
    tables_ = plan->tables_at(copy);
    plan_ = plan;
  }

  /// One copy takes the jobs and all their hits to the device.
  std::vector<tracking::RawTracks> run_batch(std::span<const HitColumns> events, int growth) {
    std::vector<JobLayout> layouts;
    const std::size_t jobs_bytes = aligned(events.size() * sizeof(Job));
    const std::size_t tallies_bytes = aligned(events.size() * sizeof(Tally));
    std::size_t input_bytes = jobs_bytes;
    std::size_t work_bytes = tallies_bytes;
    std::size_t most_hits = 0;
    for (const HitColumns& hits : events) {
      const JobLayout& layout = layouts.emplace_back(*plan_, static_cast<int>(hits.size()), growth);
      input_bytes += layout.input_bytes();
      work_bytes += layout.work_bytes();
      most_hits = std::max(most_hits, hits.size());
    }
    std::byte* const staged = host_input_.at_least(input_bytes);
    std::byte* const input = device_input_.at_least(input_bytes);
    std::byte* const work = device_work_.at_least(work_bytes);
    std::byte* const host_tallies = host_tallies_.at_least(tallies_bytes);

    const std::span jobs(reinterpret_cast<Job*>(staged), events.size());
    for (std::size_t event = 0, input_at = jobs_bytes, work_at = tallies_bytes; event < events.size(); ++event) {
      layouts[event].write_input(events[event], staged + input_at);
      jobs[event] = layouts[event].job_at(input + input_at, work + work_at, tables_);
      jobs[event].shared = true;
      input_at += layouts[event].input_bytes();
      work_at += layouts[event].work_bytes();
    }
    stream_.upload(input, staged, input_bytes);
    enqueue_pipeline({reinterpret_cast<const Job*>(input), reinterpret_cast<Tally*>(work),
                      static_cast<int>(events.size()), static_cast<int>(most_hits)},
                     tables_, stream_.get());
    stream_.download(host_tallies, work, events.size() * sizeof(Tally));
    stream_.wait();
    return fetch_tracks(jobs, reinterpret_cast<const Tally*>(host_tallies));
  }

  std::vector<tracking::RawTracks> fetch_tracks(std::span<const Job> jobs, const Tally* tallies) {
    const auto tracks_of = [&](std::size_t event) {
      return static_cast<std::size_t>(std::min(tallies[event].tracks, jobs[event].track_room));
    };
    std::size_t bytes = 0;
    for (std::size_t event = 0; event < jobs.size(); ++event)
      bytes += tracks_of(event) * (sizeof(Track) + jobs[event].stride * sizeof(int));
    std::byte* next = host_output_.at_least(bytes);
    const auto fetch = [&]<class T>(const T* from, std::size_t count) {
      if (count > 0) stream_.download(next, from, count * sizeof(T));
      return reinterpret_cast<const T*>(std::exchange(next, next + count * sizeof(T)));
    };
    std::vector<tracking::RawTracks> results;
    for (std::size_t event = 0; event < jobs.size(); ++event) {
      const Job& job = jobs[event];
      results.push_back({tallies[event], fetch(job.work.tracks, tracks_of(event)),
                         fetch(job.work.track_hits, tracks_of(event) * job.stride), job.stride});
    }
    stream_.wait();
    return results;
  }

  std::string name_;
  Stream stream_;
  std::shared_ptr<const Plan> plan_;
  tracking::Tables tables_{};
  Buffer<Memory::kDevice> device_tables_, device_input_, device_work_;
  Buffer<Memory::kPinned> host_input_, host_tallies_, host_output_;
};

}  // namespace

Gpus find_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  // Without any driver the runtime calls it too old, which would mislead.
  if (status == cudaErrorInsufficientDriver) return {0, "there is no NVIDIA driver for CUDA " + toolkit_version()};
  if (status != cudaSuccess) return {0, cudaGetErrorString(status)};
  return {count, "the driver lists no GPU"};
}

std::unique_ptr<tracking::Device> open_gpu(int index) {
  try {
    check(cudaSetDevice(index));
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index));
    return std::make_unique<CudaDevice>(fmt::format("cuda:{} {}", index, &properties.name[0]));
  } catch (const std::bad_alloc&) {
    throw tracking::DeviceError("CUDA: out of memory");
  }
}

std::string toolkit_version() { return fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10); }

}  // namespace sagitta::cuda
