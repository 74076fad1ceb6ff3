#include "worker/cores.hpp"

#include <hwloc.h>
#include <hwloc/linux.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "common/system/host.hpp"
#include "worker/cpu_quota.hpp"

namespace sagitta::worker {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap new_bitmap() { return {hwloc_bitmap_alloc(), &hwloc_bitmap_free}; }

/// The part-th of so many near-equal runs of `size` items; never empty, so parts share when they are too many.
std::pair<int, int> run_of(int part, int parts, int size) {
  const int first = part * size / parts;
  return {first, std::max((part + 1) * size / parts, first + 1)};
}

/// With OMP_PROC_BIND, OMP_PLACES or GOMP_CPU_AFFINITY, OpenMP binds the first thread to a place as it is loaded, and
/// later threads inherit that. Of the mask from before it keeps the size, and the places, which usually cover it.
void undo_openmp_binding(hwloc_topology_t topology, hwloc_bitmap_t mask) {
  const Bitmap all_places = new_bitmap();
  bool is_a_place = false;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cpus(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data());
    const Bitmap one = new_bitmap();
    for (const int cpu : cpus) hwloc_bitmap_set(one.get(), cpu);
    is_a_place = is_a_place || hwloc_bitmap_isequal(one.get(), mask) != 0;
    hwloc_bitmap_or(all_places.get(), all_places.get(), one.get());
  }
  if (!is_a_place || hwloc_bitmap_weight(mask) >= omp_get_num_procs()) return;
  const hwloc_const_cpuset_t permitted = hwloc_topology_get_allowed_cpuset(topology);
  hwloc_bitmap_and(mask, permitted,
                   hwloc_bitmap_weight(permitted) == omp_get_num_procs() ? permitted : all_places.get());
}

}  // namespace

std::vector<std::vector<int>> grant(const std::vector<CoreWish>& wishes, int cores) {
  std::vector<int> free(cores);
  std::iota(free.begin(), free.end(), 0);
  std::vector<std::vector<int>> granted(wishes.size());
  int wanted = 0;
  for (const CoreWish& wish : wishes) wanted += wish.count;
  if (wanted > cores) {
    std::ranges::transform(wishes, granted.begin(),
                           [&](const CoreWish& wish) { return wish.near.empty() ? free : wish.near; });
    return granted;
  }
  for (std::size_t thread = 0; thread < wishes.size(); ++thread) {
    for (const int core : wishes[thread].near) {
      if (std::ssize(granted[thread]) < wishes[thread].count && std::erase(free, core) > 0)
        granted[thread].push_back(core), --wanted;
    }
  }
  for (int thread = 0, served = 0; thread < std::ssize(wishes); ++thread) {
    for (auto left = wishes[thread].count - std::ssize(granted[thread]); left > 0; --left) {
      const auto [first, end] = run_of(served++, wanted, static_cast<int>(free.size()));
      granted[thread].insert(granted[thread].end(), free.begin() + first, free.begin() + end);
    }
  }
  return granted;
}

struct Cores::State {
  std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> topology{nullptr, &hwloc_topology_destroy};
  std::vector<Bitmap> cores;  ///< neighbours in the list share caches
  Bitmap mask = new_bitmap();
  int count = 0;
  bool is_exclusive = true;
};

std::string Cores::describe_mask() {
  cpu_set_t mask{};
  sched_getaffinity(0, sizeof mask, &mask);
  return host_name().append(reinterpret_cast<const char*>(&mask), sizeof mask);
}

Cores::Cores(WorkerShare share) : state_(std::make_unique<State>()) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw std::runtime_error("hwloc could not start");
  state_->topology.reset(topology);
  const Bitmap& allowed = state_->mask;
  if (hwloc_topology_load(topology) != 0 || hwloc_get_cpubind(topology, allowed.get(), HWLOC_CPUBIND_THREAD) != 0) {
    throw std::runtime_error("hwloc could not read the machine's cores");
  }
  undo_openmp_binding(topology, allowed.get());
  std::vector<Bitmap> all;
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  for (hwloc_obj_t core = nullptr;
       (core = hwloc_get_next_obj_covering_cpuset_by_depth(topology, allowed.get(), depth, core)) != nullptr;) {
    hwloc_bitmap_and(all.emplace_back(new_bitmap()).get(), core->cpuset, allowed.get());
  }
  if (all.empty()) throw std::runtime_error("hwloc found no core that this process may use");
  const auto [first, end] = run_of(share.index, share.count, static_cast<int>(all.size()));
  std::move(all.begin() + first, all.begin() + end, std::back_inserter(state_->cores));
  state_->is_exclusive = share.count <= std::ssize(all);
  state_->count = end - first;
  if (const auto quota = cpu_quota(); quota && *quota < static_cast<double>(all.size())) {
    const auto [from, to] = run_of(share.index, share.count, static_cast<int>(std::ceil(*quota)));
    state_->count = std::min(state_->count, to - from);
  }
}

Cores::~Cores() = default;

int Cores::count() const { return state_->count; }

std::vector<std::vector<int>> Cores::grant(const std::vector<CoreWish>& wishes) const {
  return worker::grant(wishes, static_cast<int>(state_->cores.size()));
}

bool Cores::has_one_for_each(int threads) const { return state_->is_exclusive && threads <= count(); }

std::vector<int> Cores::near(const std::string& pci_address) const {
  std::vector<int> found;
  const Bitmap local = new_bitmap();
  if (pci_address.empty() || hwloc_linux_read_path_as_cpumask(
                                 ("/sys/bus/pci/devices/" + pci_address + "/local_cpus").c_str(), local.get()) != 0)
    return found;
  for (int core = 0; core < std::ssize(state_->cores); ++core) {
    if (hwloc_bitmap_intersects(state_->cores[core].get(), local.get()) != 0) found.push_back(core);
  }
  return found;
}

void Cores::bind(const std::vector<int>& cores, pthread_t thread) const {
  const Bitmap set = new_bitmap();
  for (const int core : cores) hwloc_bitmap_or(set.get(), set.get(), state_->cores[core].get());
  // The kernel spreads too many threads better than a fixed rule. If the call fails, unbound is only slower.
  hwloc_set_thread_cpubind(state_->topology.get(), thread, (state_->is_exclusive ? set : state_->mask).get(), 0);
}

}  // namespace sagitta::worker
