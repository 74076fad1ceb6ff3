#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/wire/mpi_link.hpp"

namespace sagitta::worker {

/// The cores that this process may use: those of its affinity mask, divided among the workers that have the same one.
class Cores {
 public:
  /// The same for two processes exactly when they compete for cores.
  static std::string describe_mask();

  explicit Cores(Share share);
  Cores(const Cores&) = delete;
  Cores& operator=(const Cores&) = delete;
  Cores(Cores&&) = delete;
  Cores& operator=(Cores&&) = delete;
  ~Cores();

  [[nodiscard]] int count() const;
  /// Whether so many threads each get a core that no other worker has.
  [[nodiscard]] bool has_one_for_each(int threads) const;
  /// Binds the calling thread to its part of the cores. With fewer threads than cores a part is several cores, so
  /// that two small runs on one machine do not pile up on the first.
  void bind(int thread, int threads) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string host_name();

}  // namespace sagitta::worker
