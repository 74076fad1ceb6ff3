#pragma once

#include "io/files/digest.hpp"

namespace sagitta::cli {

/// Changes whenever the program's results may, and is the same for all builds of the same sources.
Digest source_digest();

}  // namespace sagitta::cli
