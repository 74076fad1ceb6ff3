#include "tests/gpu_check/plain_gpu_transform.cu"  // NOLINT(bugprone-suspicious-include)
