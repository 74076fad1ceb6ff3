#pragma once

namespace sagitta {

/// An MPI job has its masters first, and then its workers. Each master has a run of them. One whose run is
/// empty has its worker in its own process.
struct RankLayout {
  int masters = 1;
  int workers = 0;

  /// Counted among the workers. That of master number `masters` is their number.
  [[nodiscard]] int first_worker_of(int master) const { return (master * workers + masters - 1) / masters; }
  [[nodiscard]] int workers_of(int master) const { return first_worker_of(master + 1) - first_worker_of(master); }
  [[nodiscard]] int master_of(int worker) const { return worker * masters / workers; }
};

}  // namespace sagitta
