#pragma once

#include <pthread.h>

#include <memory>
#include <string>
#include <vector>

#include "common/system/worker_share.hpp"

namespace sagitta::worker {

/// The cores that a thread would like, and those that are near its device. Cores count from 0.
struct CoreWish {
  int count = 1;
  std::vector<int> near;
};

/// The cores of each thread. Those with a place go first. With fewer wishes than cores the others share out the rest,
/// so that two small runs on one machine do not pile up on the first; with more, all have all that are near.
std::vector<std::vector<int>> grant(const std::vector<CoreWish>& wishes, int cores);

/// The cores that this process may use: those of its affinity mask, divided among the workers that have the same one.
/// That OpenMP has bound the calling thread to one of its places does not count.
class Cores {
 public:
  /// The same for two processes exactly when they compete for cores.
  static std::string describe_mask();

  explicit Cores(WorkerShare share);
  Cores(const Cores&) = delete;
  Cores& operator=(const Cores&) = delete;
  Cores(Cores&&) = delete;
  Cores& operator=(Cores&&) = delete;
  ~Cores();

  /// How many it can keep busy, which a CPU quota may make fewer than it can run on.
  [[nodiscard]] int count() const;
  /// Shares out all that it can run on.
  [[nodiscard]] std::vector<std::vector<int>> grant(const std::vector<CoreWish>& wishes) const;
  /// Whether so many threads each get a core that no other worker has.
  [[nodiscard]] bool has_one_for_each(int threads) const;
  /// Those on the socket that a PCI device hangs on; none if that is not known.
  [[nodiscard]] std::vector<int> near(const std::string& pci_address) const;
  void bind(const std::vector<int>& cores, pthread_t thread = pthread_self()) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sagitta::worker
