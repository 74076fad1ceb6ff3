// The pipeline as it is compiled for each vector width.
#pragma once

#include <span>

#include "worker/cpu/stage_profile.hpp"
#include "worker/tracking/workspace.hpp"

namespace sagitta::cpu {

struct VectorTarget {
  const char* name;
  bool fuses;  ///< has fused multiply-add, and so the same results as every other device that has
  /// Adds each stage's time to `profile` unless that is null.
  void (*reconstruct)(const tracking::Job& job, int threads, StageProfile* profile);
};

/// Those that this machine can run, the widest first.
std::span<const VectorTarget> vector_targets();

}  // namespace sagitta::cpu
