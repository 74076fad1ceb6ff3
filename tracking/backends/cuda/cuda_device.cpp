#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>

#include "tracking/backends/cuda/batch_slot.hpp"
#include "tracking/backends/cuda/config.hpp"
#include "tracking/backends/cuda/gpus.hpp"

namespace sagitta::cuda {
namespace {

using tracking::Plan;

/// Does `work(index)` for each index, in rising order on so many threads, and throws what the first to fail threw.
void for_each_index(std::size_t count, int threads, const std::function<void(std::size_t)>& work) {
  std::exception_ptr failure;
#pragma omp parallel for num_threads(threads) schedule(monotonic : dynamic) if (count > 1)
  for (std::size_t index = 0; index < count; ++index) {
    try {
      work(index);
    } catch (...) {
#pragma omp critical
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

class CudaDevice : public tracking::Device {
 public:
  CudaDevice(int index, std::string name) : index_(index), name_(std::move(name)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::size_t batch_hits() const override { return batch_hits_; }

 protected:
  void run(const std::shared_ptr<const Plan>& plan, std::span<const HitColumns> events, int growth,
           const Deliver& deliver) override {
    if (plan != plan_) upload(plan);
    if (std::chrono::steady_clock::now() - last_shortage_ > CudaConfig::kShortage) restore_limits();
    // Allocation is not timed: buffers soon stop growing, and until then it would make the card seem slow.
    std::chrono::duration<double> elapsed{};
    for (std::size_t first = 0; first < events.size();) {
      const std::vector<Placement> placements = reserve(events.subspan(first), growth);
      const auto start = std::chrono::steady_clock::now();
      if (!stage(placements, events.subspan(first, placements.size()))) continue;
      for_each_index(placements.size(), threads(), [&](std::size_t event) {
        deliver(first + event, placements[event].slot->result(placements[event].place));
      });
      elapsed += std::chrono::steady_clock::now() - start;
      first += placements.size();
    }
    adapt_batch(hits_in(events), elapsed);
  }

 private:
  struct Placement {
    BatchSlot* slot;
    std::size_t place;
  };

  static std::size_t hits_in(std::span<const HitColumns> events) {
    std::size_t hits = 0;
    for (const HitColumns& event : events) hits += event.size();
    return hits;
  }

  static std::size_t weight_of(std::span<const HitColumns> events) {
    return hits_in(events) + events.size() * CudaConfig::kHitsPerEvent;
  }

  /// Places as many of the first events as the slots can take at once; none if memory ran out.
  std::vector<Placement> reserve(std::span<const HitColumns> events, int growth) {
    const std::size_t even_part = std::max(weight_of(events) / CudaConfig::kSlots + 1, CudaConfig::kLeastHitsPerLaunch);
    std::vector<Placement> placements;
    for (BatchSlot& slot : std::span(slots_).first(usable_slots_)) {
      if (placements.size() == events.size()) break;
      const auto part = next_part(events.subspan(placements.size()), even_part);
      try {
        slot.reserve(part, {plan_.get(), &tables_, growth, index_});
      } catch (const std::bad_alloc&) {
        lower_limits(part);
        return {};
      }
      for (std::size_t place = 0; place < part.size(); ++place) placements.push_back({&slot, place});
    }
    return placements;
  }

  /// False if memory ran out: a kernel's first launch takes its threads' local memory.
  bool stage(const std::vector<Placement>& placements, std::span<const HitColumns> events) try {
    for_each_index(placements.size(), threads(),
                   [&](std::size_t event) { placements[event].slot->stage(placements[event].place); });
    return true;
  } catch (const std::bad_alloc&) {
    lower_limits(events.first(std::ranges::count(placements, placements.front().slot, &Placement::slot)));
    return false;
  }

  void upload(const std::shared_ptr<const Plan>& plan) {
    plan_.reset();
    for (BatchSlot& slot : slots_) slot.wait();
    device_tables_.reserve(plan->bytes().size());
    std::byte* const copy = device_tables_.data();
    tables_stream_.upload(copy, plan->bytes().data(), plan->bytes().size());
    tables_stream_.wait();
    tables_ = plan->tables_at(copy);
    plan_ = plan;
  }

  [[nodiscard]] std::span<const HitColumns> next_part(std::span<const HitColumns> events, std::size_t enough) const {
    std::size_t count = 1;
    for (std::size_t hits = events[0].size() + CudaConfig::kHitsPerEvent;
         hits < enough && count < std::min(events.size(), CudaConfig::kMostEventsPerLaunch); ++count) {
      if (hits += events[count].size() + CudaConfig::kHitsPerEvent; hits > launch_hits_) break;
    }
    return events.first(count);
  }

  void restore_limits() {
    launch_hits_ = CudaConfig::kMostHitsPerLaunch;
    usable_slots_ = CudaConfig::kSlots;
  }

  /// Smaller parts first, and then fewer at once. Throws std::bad_alloc if one event alone is too much.
  void lower_limits(std::span<const HitColumns> part) {
    for (BatchSlot& slot : slots_) slot.release_memory();
    count_split();
    last_shortage_ = std::chrono::steady_clock::now();
    if (part.size() > 1) {
      launch_hits_ = weight_of(part) / 2;
    } else if (usable_slots_ > 1) {
      usable_slots_ = 1;
    } else {
      // The other events may be smaller, and should not pay for this one.
      restore_limits();
      throw std::bad_alloc();
    }
  }

  /// A batch that was small for lack of events, and quick, says nothing of how large one may be.
  void adapt_batch(std::size_t hits, std::chrono::duration<double> elapsed) {
    if (elapsed < CudaConfig::kLatencyBudget && 2 * hits < batch_hits_) return;
    const double affordable = static_cast<double>(hits) * (CudaConfig::kLatencyBudget / elapsed);
    const auto now = static_cast<double>(batch_hits_);
    batch_hits_ = static_cast<std::size_t>(
        std::clamp(std::clamp(affordable, now / 4, now * 2), 1e3, double{tracking::kMostBatchHits}));
  }

  int index_;
  std::string name_;
  std::shared_ptr<const Plan> plan_;
  tracking::Tables tables_{};
  Stream tables_stream_;
  Buffer<Memory::kDevice> device_tables_;
  /// With equal priorities all would finish at once, and leave the host idle until then.
  std::array<BatchSlot, CudaConfig::kSlots> slots_{BatchSlot(5), BatchSlot(4), BatchSlot(3),
                                                   BatchSlot(2), BatchSlot(1), BatchSlot(0)};
  std::chrono::steady_clock::time_point last_shortage_;
  std::size_t usable_slots_ = CudaConfig::kSlots;
  std::size_t launch_hits_ = CudaConfig::kMostHitsPerLaunch;
  std::atomic<std::size_t> batch_hits_ = 250'000;
};

}  // namespace

Gpus find_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  // Without any driver the runtime calls it too old, which would mislead.
  if (status == cudaErrorInsufficientDriver) return {{}, "there is no NVIDIA driver for CUDA " + toolkit_version()};
  if (status != cudaSuccess) return {{}, cudaGetErrorString(status)};
  Gpus gpus{{}, "the driver lists no GPU"};
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp card{};
    if (const cudaError_t error = cudaGetDeviceProperties(&card, index); error != cudaSuccess) {
      gpus.why_none = cudaGetErrorString(error);
      continue;
    }
    gpus.cards.push_back({index, std::string(&card.uuid.bytes[0], sizeof card.uuid.bytes),
                          fmt::format("{:04x}:{:02x}:{:02x}.0", card.pciDomainID, card.pciBusID, card.pciDeviceID)});
  }
  std::ranges::sort(gpus.cards, {}, [](const Card& card) { return std::tie(card.pci_address, card.uuid); });
  return gpus;
}

std::unique_ptr<tracking::Device> open_gpu(int index) {
  try {
    check(cudaSetDevice(index));
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index));
    return std::make_unique<CudaDevice>(index, fmt::format("cuda:{} {}", index, &properties.name[0]));
  } catch (const std::bad_alloc&) {
    throw tracking::DeviceError("CUDA: out of memory");
  }
}

std::string toolkit_version() { return fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10); }

}  // namespace sagitta::cuda
