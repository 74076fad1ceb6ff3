// What a client needs to reach a service.
#pragma once

#include <optional>
#include <string>

#include "common/event/errors.hpp"
#include "common/wire/keys.hpp"

namespace sagitta::client {

inline constexpr const char* kDefaultEndpoint = "tcp://127.0.0.1:5555";

/// The keys for a service with CURVE.
struct Credentials {
  KeyPair own;
  std::string server_key;
};

/// Nothing if neither file is named. Throws SettingsError.
inline std::optional<Credentials> read_credentials(const std::string& key_file, const std::string& server_key_file) {
  if (key_file.empty() != server_key_file.empty()) throw SettingsError("--key and --server-key go together");
  if (key_file.empty()) return std::nullopt;
  return Credentials{read_secret_key(key_file), read_public_keys(server_key_file).front()};
}

}  // namespace sagitta::client
