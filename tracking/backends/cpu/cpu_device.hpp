#pragma once

#include <cstddef>
#include <memory>

#include "tracking/backends/cpu/pipeline_targets.hpp"
#include "tracking/backends/device.hpp"

namespace sagitta::cpu {

/// The calling thread's core, with OpenMP's help on request.
class CpuDevice : public tracking::Device {
 public:
  explicit CpuDevice(const VectorTarget& target = vector_targets().front()) : target_(target) {}

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] std::size_t batch_hits() const override { return 0; }

  void set_profile(StageProfile* profile) { profile_ = profile; }

 protected:
  void run(const std::shared_ptr<const tracking::Plan>& plan, std::span<const HitColumns> events, int growth,
           const Deliver& deliver) override;

 private:
  struct alignas(128) Line {
    std::byte bytes[128];
  };

  std::byte* block_of(std::size_t bytes);

  VectorTarget target_;

  StageProfile* profile_ = nullptr;
  std::unique_ptr<Line[]> block_;
  std::size_t block_bytes_ = 0;
};

}  // namespace sagitta::cpu
