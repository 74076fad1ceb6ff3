#pragma once

#include "common/model/settings.hpp"
#include "proto/sagitta.pb.h"

namespace sagitta {

/// Reads the files that the settings name, so that the result stands alone. Throws SettingsError.
proto::Settings load_settings(const Settings& settings);

}  // namespace sagitta
