#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/system/host.hpp"
#include "common/wire/keys.hpp"
#include "master/local_users.hpp"

namespace sagitta::master {

struct ListenerConfig {
  std::string endpoint;
  std::optional<KeyPair> keys;         ///< turns CURVE on
  std::vector<std::string> clients;    ///< public keys that may feed and ask for the status
  std::vector<std::string> operators;  ///< and those that may stop the service too
  LocalUsers users;  ///< who may feed and ask for the status without keys; `everyone` allows any endpoint
  int io_threads = socket_threads();

  /// Throws SettingsError if strangers could reach the service without the operator's say.
  void check() const;
};

}  // namespace sagitta::master
