#include "tracking/backends/cuda/kernels.cu"  // NOLINT(bugprone-suspicious-include): the real kernels, by the host's compiler
