#pragma once

#include <stdexcept>

namespace sagitta {

/// The call or its settings are wrong, so no event can be done. The program exits with 2.
struct SettingsError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One event cannot be done. The error becomes its result and the others go on.
struct EventError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// No service answers, or none will take the stream. Events without an answer were not done.
struct ServiceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace sagitta
