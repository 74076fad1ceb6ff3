// CURVE keys, as lines of 40 characters in ZeroMQ's Z85 text.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sagitta {

struct KeyPair {
  std::string public_key;
  std::string secret_key;
};

/// These throw SettingsError.
/// Makes NAME.key, which only its owner can read, and NAME.pub. It overwrites neither.
KeyPair write_new_keys(const std::filesystem::path& name);
KeyPair read_secret_key(const std::filesystem::path& path);
/// A file of one or more .pub files joined. Empty lines and those that start with # are passed over.
std::vector<std::string> read_public_keys(const std::filesystem::path& path);

}  // namespace sagitta
