#pragma once

#include <string>

#include "master/statistics.hpp"

namespace sagitta::master {

/// In Prometheus's text format.
std::string metrics_text(const Overview& overview);

}  // namespace sagitta::master
