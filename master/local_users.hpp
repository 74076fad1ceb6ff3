#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace sagitta::master {

/// The user of this process, or root.
bool is_owner(std::optional<uid_t> user);

/// Those who may use a service without a key. Its owners always may.
struct LocalUsers {
  std::vector<uid_t> named;
  bool everyone = false;

  /// Takes names or numbers, with commas between them. Throws SettingsError.
  static std::vector<uid_t> parse(std::string list);
  /// What to tell a user who is not admitted.
  static std::string refusal_of(std::optional<uid_t> user);

  [[nodiscard]] bool admits(std::optional<uid_t> user) const;
};

}  // namespace sagitta::master
