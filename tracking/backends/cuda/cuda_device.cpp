#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>

#include "tracking/backends/cuda/batch_slot.hpp"
#include "tracking/backends/cuda/gpus.hpp"

namespace sagitta::cuda {
namespace {

using tracking::Plan;

/// A batch is cut into so many loads. The host works on some while others are in the kernels or on the bus, and the
/// short lists of one stage do not leave the card idle.
constexpr std::size_t kFlights = 6;
constexpr std::size_t kMostEventsPerLaunch = 4096;  // a grid has at most 65,535 rows
/// Enough to outweigh the cost of launching some seventy kernels.
constexpr std::size_t kLeastHitsPerLaunch = 400'000;
constexpr std::size_t kMostHitsPerLaunch = 2'000'000;
/// An event's lists have a least room, which is worth so many hits.
constexpr std::size_t kHitsPerEvent = 1000;
/// No event waits much longer than this for the others of its batch.
constexpr std::chrono::duration<double> kLatencyBudget = std::chrono::milliseconds(20);

/// After so long, whatever took the memory may have gone.
constexpr std::chrono::minutes kShortage{5};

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
    if (std::chrono::steady_clock::now() - last_shortage_ > kShortage) hope_for_memory();
    // Booking is left out: buffers soon stop growing, and until then it would make the card seem slow.
    std::chrono::duration<double> elapsed{};
    for (std::size_t first = 0; first < events.size();) {
      const std::vector<Seat> seats = book(events.subspan(first), growth);
      const auto start = std::chrono::steady_clock::now();
      if (!board(seats, events.subspan(first, seats.size()))) continue;
      for_each_index(seats.size(), threads(), [&](std::size_t event) {
        deliver(first + event, seats[event].flight->result(seats[event].place));
      });
      elapsed += std::chrono::steady_clock::now() - start;
      first += seats.size();
    }
    adapt_batch(hits_in(events), elapsed);
  }

 private:
  struct Seat {
    Flight* flight;
    std::size_t place;
  };

  static std::size_t hits_in(std::span<const HitColumns> events) {
    std::size_t hits = 0;
    for (const HitColumns& event : events) hits += event.size();
    return hits;
  }

  static std::size_t weight_of(std::span<const HitColumns> events) {
    return hits_in(events) + events.size() * kHitsPerEvent;
  }

  /// For as many of the first events as the flights can take at once; for none if memory ran out.
  std::vector<Seat> book(std::span<const HitColumns> events, int growth) {
    const std::size_t even_load = std::max(weight_of(events) / kFlights + 1, kLeastHitsPerLaunch);
    std::vector<Seat> seats;
    for (Flight& flight : std::span(flights_).first(usable_flights_)) {
      if (seats.size() == events.size()) break;
      const auto load = next_load(events.subspan(seats.size()), even_load);
      try {
        flight.book(load, {plan_.get(), &tables_, growth, index_});
      } catch (const std::bad_alloc&) {
        make_do_with_less(load);
        return {};
      }
      for (std::size_t place = 0; place < load.size(); ++place) seats.push_back({&flight, place});
    }
    return seats;
  }

  /// False if memory ran out: a kernel's first launch takes its threads' local memory.
  bool board(const std::vector<Seat>& seats, std::span<const HitColumns> events) try {
    for_each_index(seats.size(), threads(), [&](std::size_t event) { seats[event].flight->board(seats[event].place); });
    return true;
  } catch (const std::bad_alloc&) {
    make_do_with_less(events.first(std::ranges::count(seats, seats.front().flight, &Seat::flight)));
    return false;
  }

  void upload(const std::shared_ptr<const Plan>& plan) {
    plan_.reset();
    for (Flight& flight : flights_) flight.ground();
    device_tables_.reserve(plan->bytes().size());
    std::byte* const copy = device_tables_.data();
    tables_stream_.upload(copy, plan->bytes().data(), plan->bytes().size());
    tables_stream_.wait();
    tables_ = plan->tables_at(copy);
    plan_ = plan;
  }

  [[nodiscard]] std::span<const HitColumns> next_load(std::span<const HitColumns> events, std::size_t enough) const {
    std::size_t count = 1;
    for (std::size_t hits = events[0].size() + kHitsPerEvent;
         hits < enough && count < std::min(events.size(), kMostEventsPerLaunch); ++count) {
      if (hits += events[count].size() + kHitsPerEvent; hits > launch_hits_) break;
    }
    return events.first(count);
  }

  void hope_for_memory() {
    launch_hits_ = kMostHitsPerLaunch;
    usable_flights_ = kFlights;
  }

  /// Smaller loads first, and then fewer at once. Throws std::bad_alloc if one event alone is too much.
  void make_do_with_less(std::span<const HitColumns> load) {
    for (Flight& flight : flights_) flight.release_memory();
    count_split();
    last_shortage_ = std::chrono::steady_clock::now();
    if (load.size() > 1) {
      launch_hits_ = weight_of(load) / 2;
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

  int index_;
  std::string name_;
  std::shared_ptr<const Plan> plan_;
  tracking::Tables tables_{};
  Stream tables_stream_;
  Buffer<Memory::kDevice> device_tables_;
  /// Equals would all arrive at once, and leave the host idle until then.
  std::array<Flight, kFlights> flights_{Flight(5), Flight(4), Flight(3), Flight(2), Flight(1), Flight(0)};
  std::chrono::steady_clock::time_point last_shortage_;
  std::size_t usable_flights_ = kFlights;
  std::size_t launch_hits_ = kMostHitsPerLaunch;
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
