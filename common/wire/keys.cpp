#include "common/wire/keys.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zmq.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <sstream>

#include "common/event/errors.hpp"

namespace sagitta {
namespace {

constexpr std::size_t kKeyLength = 40;
using KeyText = std::array<char, kKeyLength + 1>;

/// Each key has its kind in front, so that a secret one is never taken for a public one.
std::vector<std::string> read_keys(const std::filesystem::path& path, std::string_view kind) {
  std::ifstream file(path);
  if (!file) throw SettingsError(fmt::format("{}: cannot read it", path.string()));
  std::vector<std::string> keys;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    std::string label;
    std::string key;
    std::istringstream(line) >> label >> key;
    if (label.empty() || label.starts_with('#')) continue;
    std::array<std::uint8_t, 32> bytes{};
    if (label != kind || key.size() != kKeyLength || zmq_z85_decode(bytes.data(), key.c_str()) == nullptr) {
      throw SettingsError(
          fmt::format("{}:{}: this is not a {} key from 'sagitta keygen'", path.string(), number, kind));
    }
    keys.push_back(key);
  }
  if (keys.empty()) throw SettingsError(fmt::format("{}: it holds no key", path.string()));
  return keys;
}

void create(const std::string& path, const std::string& text, mode_t mode) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  const bool written = file >= 0 && write(file, text.data(), text.size()) == std::ssize(text);
  const std::string cause = std::generic_category().message(errno);
  if (file >= 0) close(file);
  if (!written) throw SettingsError(fmt::format("cannot write {}: {}", path, cause));
}

}  // namespace

KeyPair write_new_keys(const std::filesystem::path& name) {
  KeyText public_key{};
  KeyText secret_key{};
  if (zmq_curve_keypair(public_key.data(), secret_key.data()) != 0)
    throw SettingsError("this ZeroMQ was built without CURVE");
  if (std::filesystem::exists(name.string() + ".pub"))
    throw SettingsError(name.string() + ".pub exists; keys are never overwritten");
  create(name.string() + ".key", fmt::format("secret {}\n", secret_key.data()), S_IRUSR | S_IWUSR);
  create(name.string() + ".pub", fmt::format("public {}\n", public_key.data()), S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
  return {public_key.data(), secret_key.data()};
}

KeyPair read_secret_key(const std::filesystem::path& path) {
  const std::string secret_key = read_keys(path, "secret").front();
  KeyText public_key{};
  if (zmq_curve_public(public_key.data(), secret_key.c_str()) != 0)
    throw SettingsError("this ZeroMQ was built without CURVE");
  return {public_key.data(), secret_key};
}

std::vector<std::string> read_public_keys(const std::filesystem::path& path) { return read_keys(path, "public"); }

}  // namespace sagitta
