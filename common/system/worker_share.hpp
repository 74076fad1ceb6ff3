#pragma once

namespace sagitta {

/// A worker's place among those of its host that divide the same cores or GPUs.
struct WorkerShare {
  int index = 0;
  int count = 1;
};

}  // namespace sagitta
