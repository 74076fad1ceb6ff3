// The pipeline as it is compiled for each vector width.
#pragma once

#include <span>

#include "tracking/backends/cpu/stage_profile.hpp"
#include "tracking/data/work_control.hpp"
#include "tracking/data/workspace.hpp"

namespace sagitta::cpu {

struct RunOptions {
  const tracking::WorkControl* control;
  StageProfile* profile;  ///< may be null
};

struct VectorTarget {
  const char* name;
  bool fuses;  ///< has fused multiply-add, and so the same results as every other device that has
  void (*reconstruct)(const tracking::Job& job, const RunOptions& options);
};

/// Those that this machine can run, the widest first.
std::span<const VectorTarget> vector_targets();

}  // namespace sagitta::cpu
