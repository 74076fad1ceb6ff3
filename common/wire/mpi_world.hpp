#pragma once

#include <memory>
#include <string_view>

#include "common/system/worker_share.hpp"
#include "common/wire/link.hpp"

namespace sagitta {

/// The process's part in an MPI job. Only the thread that made it may use it and its links.
class MpiWorld {
 public:
  /// Starting MPI without a launcher is slow and needs ssh, so ask first.
  static bool is_under_launcher();

  /// Such as "Open MPI v4.1.4". It does not start MPI.
  static std::string library_name();
  static int library_major();

  MpiWorld();
  MpiWorld(const MpiWorld&) = delete;
  MpiWorld& operator=(const MpiWorld&) = delete;
  MpiWorld(MpiWorld&&) = delete;
  MpiWorld& operator=(MpiWorld&&) = delete;
  ~MpiWorld();

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  /// The same in all ranks, and different in each job.
  [[nodiscard]] std::uint64_t job_id() const;
  [[nodiscard]] bool is_on_host_of(int rank) const;
  /// Among the ranks that give the same description of what they can use. All must call it; a master without a
  /// worker in its process gives an empty one.
  [[nodiscard]] WorkerShare share_of(std::string_view resource) const;

  /// Between the rank `hub` and those from `first` up to `end`; this one is among them. It must not outlive the world.
  [[nodiscard]] std::unique_ptr<Link> link(int hub, int first, int end);
  /// Sends what is left, and finalises MPI unless a rank is dead, when that would hang. It can hang all the same.
  void finish(bool all_alive);

 private:
  struct State;
  class MpiLink;
  std::unique_ptr<State> state_;
};

}  // namespace sagitta
