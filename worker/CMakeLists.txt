# Whoever links this also links a provider of tracking/backends/cuda/gpus.hpp.
sagitta_library(sagitta_worker
  SOURCES cores.cpp cpu_quota.cpp device_choice.cpp fair_queue.cpp node.cpp plan_cache.cpp result_packer.cpp worker.cpp
  PUBLIC sagitta_cpu sagitta_system
  PRIVATE sagitta_io sagitta_wire PkgConfig::Hwloc OpenMP::OpenMP_CXX spdlog::spdlog)
sagitta_compile_in_groups(sagitta_worker)
