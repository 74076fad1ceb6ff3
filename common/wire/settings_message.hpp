// A stream's settings as the protocol's message. It spares its users Protobuf's headers.
#pragma once

#include <string>

#include "common/detector/stream_settings.hpp"

namespace sagitta {
namespace proto {
class Settings;
}

void put(const LoadedSettings& settings, proto::Settings& message);
/// Equal settings give equal bytes.
std::string serialize_settings(const LoadedSettings& settings);
/// Throws SettingsError.
LoadedSettings parse_settings(const std::string& bytes);

}  // namespace sagitta
