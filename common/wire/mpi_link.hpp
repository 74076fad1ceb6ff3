#pragma once

#include <memory>
#include <string_view>

#include "common/system/worker_share.hpp"
#include "common/wire/link.hpp"

namespace sagitta {

/// The process's part in an MPI job. Only the thread that made it may use it.
class MpiLink : public Link {
 public:
  /// Starting MPI without a launcher is slow and needs ssh, so ask first.
  static bool is_under_launcher();

  /// Such as "Open MPI v4.1.4". It does not start MPI.
  static std::string library_name();
  static int library_major();

  MpiLink();
  MpiLink(const MpiLink&) = delete;
  MpiLink& operator=(const MpiLink&) = delete;
  MpiLink(MpiLink&&) = delete;
  MpiLink& operator=(MpiLink&&) = delete;
  ~MpiLink() override;

  [[nodiscard]] int rank() const;
  /// Among the workers that give the same description of what they can use. All ranks must call it.
  [[nodiscard]] WorkerShare share_of(std::string_view resource) const;
  /// Sends what is left, and finalises MPI unless a rank is dead, when that would hang. It can hang all the same.
  void finish(bool all_alive);

  [[nodiscard]] int workers() const override;
  void send(int rank, std::string bytes) override;
  std::optional<Packet> receive() override;
  [[nodiscard]] bool is_broken(int rank) const override;
  [[nodiscard]] bool needs_polling() const override { return true; }
  [[nodiscard]] bool is_transferring() const override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sagitta
