#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>

#include "worker/cuda/flight.hpp"
#include "worker/cuda/gpus.hpp"

namespace sagitta::cuda {
namespace {

using tracking::Plan;

/// While one batch is in the kernels, the next is copied in and the last is copied out and concluded.
constexpr std::size_t kFlights = 3;
constexpr std::size_t kMostEventsPerLaunch = 4096;  // a grid has at most 65,535 rows
/// Enough to fill a large card, and to outweigh the cost of launching some sixty kernels.
constexpr std::size_t kHitsPerLaunch = 800'000;
/// An event's lists have a least room, which is worth so many hits.
constexpr std::size_t kHitsPerEvent = 1000;
/// No event waits much longer than this for the others of its batch.
constexpr std::chrono::duration<double> kLatencyBudget = std::chrono::milliseconds(20);

/// After so long, whatever took the memory may have gone.
constexpr std::chrono::minutes kShortage{5};

class CudaDevice : public tracking::Device {
 public:
  explicit CudaDevice(std::string name) : name_(std::move(name)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::size_t batch_hits() const override { return batch_hits_; }

 protected:
  void run(const std::shared_ptr<const Plan>& plan, std::span<const HitColumns> events, int growth,
           const Deliver& deliver) override {
    if (plan != plan_) upload(plan);
    const auto start = std::chrono::steady_clock::now();
    if (start - last_shortage_ > kShortage) hope_for_memory();
    struct Away {
      Flight* flight;
      std::size_t first, count;
    };
    std::deque<Away> away;
    const auto land_oldest = [&] {
      const Away landing = away.front();
      away.pop_front();
      landing.flight->arrive();
      for_each_index(landing.count, threads(),
                     [&](std::size_t event) { deliver(landing.first + event, landing.flight->result(event)); });
    };
    for (std::size_t first = 0, departures = 0; first < events.size();) {
      if (away.size() == usable_flights_) land_oldest();
      Flight& flight = flights_[departures % usable_flights_];
      const auto load = next_load(events.subspan(first));
      try {
        flight.depart(load, {*plan_, tables_, growth, threads()});
      } catch (const std::bad_alloc&) {
        while (!away.empty()) land_oldest();
        make_do_with_less(load);
        continue;
      }
      away.push_back({&flight, first, load.size()});
      first += load.size();
      ++departures;
    }
    while (!away.empty()) land_oldest();
    adapt_batch(weight_of(events), std::chrono::steady_clock::now() - start);
  }

 private:
  static std::size_t weight_of(std::span<const HitColumns> events) {
    std::size_t hits = 0;
    for (const HitColumns& event : events) hits += event.size();
    return hits;
  }

  void upload(const std::shared_ptr<const Plan>& plan) {
    plan_.reset();
    for (Flight& flight : flights_) flight.ground();
    std::byte* const copy = device_tables_.at_least(plan->bytes().size());
    tables_stream_.upload(copy, plan->bytes().data(), plan->bytes().size());
    tables_stream_.wait();
    tables_ = plan->tables_at(copy);
    plan_ = plan;
  }

  [[nodiscard]] std::span<const HitColumns> next_load(std::span<const HitColumns> events) const {
    std::size_t count = 1;
    for (std::size_t hits = events[0].size() + kHitsPerEvent; count < std::min(events.size(), kMostEventsPerLaunch);
         ++count) {
      if (hits += events[count].size() + kHitsPerEvent; hits > launch_hits_) break;
    }
    return events.first(count);
  }

  void hope_for_memory() {
    launch_hits_ = kHitsPerLaunch;
    usable_flights_ = kFlights;
  }

  /// Smaller loads first, and then fewer at once. Throws std::bad_alloc if one event alone is too much.
  void make_do_with_less(std::span<const HitColumns> load) {
    for (Flight& flight : flights_) flight.release_memory();
    count_split();
    last_shortage_ = std::chrono::steady_clock::now();
    if (load.size() > 1) {
      launch_hits_ = (weight_of(load) + load.size() * kHitsPerEvent) / 2;
    } else if (usable_flights_ > 1) {
      usable_flights_ = 1;
    } else {
      // The other events may be smaller, and should not pay for this one.
      hope_for_memory();
      throw std::bad_alloc();
    }
  }

  /// A batch that was small for lack of events, and quick, says nothing of how large one may be.
  void adapt_batch(std::size_t hits, std::chrono::duration<double> elapsed) {
    if (elapsed < kLatencyBudget && 2 * hits < batch_hits_) return;
    const double affordable = static_cast<double>(hits) * (kLatencyBudget / elapsed);
    const auto now = static_cast<double>(batch_hits_);
    batch_hits_ = static_cast<std::size_t>(
        std::clamp(std::clamp(affordable, now / 4, now * 2), 1e3, double{tracking::kMostBatchHits}));
  }

  std::string name_;
  std::shared_ptr<const Plan> plan_;
  tracking::Tables tables_{};
  Stream tables_stream_;
  Buffer<Memory::kDevice> device_tables_;
  std::array<Flight, kFlights> flights_;
  std::chrono::steady_clock::time_point last_shortage_;
  std::size_t usable_flights_ = kFlights;
  std::size_t launch_hits_ = kHitsPerLaunch;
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
    return std::make_unique<CudaDevice>(fmt::format("cuda:{} {}", index, &properties.name[0]));
  } catch (const std::bad_alloc&) {
    throw tracking::DeviceError("CUDA: out of memory");
  }
}

std::string toolkit_version() { return fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10); }

}  // namespace sagitta::cuda
