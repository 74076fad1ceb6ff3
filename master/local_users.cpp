#include "master/local_users.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "common/event/errors.hpp"
#include "common/system/printable.hpp"

namespace sagitta::master {
namespace {

uid_t user_named(const std::string& name) {
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> strings(std::size_t{1} << 16);
  getpwnam_r(name.c_str(), &entry, strings.data(), strings.size(), &found);
  if (found != nullptr) return found->pw_uid;
  uid_t number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (error == std::errc{} && end == name.data() + name.size()) return number;
  throw SettingsError(
      fmt::format("--users: this host has no user '{}'; give names or numbers, such as alice,1001", printable(name)));
}

}  // namespace

bool is_owner(std::optional<uid_t> user) {
  static const uid_t kOwn = geteuid();
  return user == kOwn || user == 0U;
}

std::vector<uid_t> LocalUsers::parse(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream names(list);
  std::vector<uid_t> users;
  for (std::string name; names >> name;) users.push_back(user_named(name));
  return users;
}

std::string LocalUsers::refusal_of(std::optional<uid_t> user) {
  const std::string rule = fmt::format("it serves only its own user (uid {}) and root", geteuid());
  if (!user) return rule + ", and the system does not tell it who you are; its operator can use keys or --insecure";
  return fmt::format("{}, and you are another user; its operator can admit you with --users {}", rule, *user);
}

bool LocalUsers::admits(std::optional<uid_t> user) const {
  return everyone || is_owner(user) || (user && std::ranges::contains(named, *user));
}

}  // namespace sagitta::master
