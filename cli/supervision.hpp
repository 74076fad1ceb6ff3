// The line between `launch` and its master: a Unix socket that carries single letters. Each side also learns of the
// other's death from it, since mpirun's exit status cannot be trusted.
#pragma once

#include <filesystem>
#include <string>

#include "common/system/descriptor.hpp"

namespace sagitta::cli {

enum class Word : char { kStarting = 's', kServing = 'r', kDrained = 'd', kCannotStart = 'x', kPleaseDrain = 'p' };

/// No call waits.
class SupervisionLine {
 public:
  explicit SupervisionLine(Descriptor socket = Descriptor()) : socket_(std::move(socket)) {}
  static SupervisionLine connect(const std::filesystem::path& path);

  [[nodiscard]] bool exists() const { return socket_.number() >= 0; }
  void say(Word word) const;
  /// The words since the last call.
  std::string receive();
  [[nodiscard]] bool has_hung_up() const { return has_hung_up_; }

 private:
  Descriptor socket_;
  bool has_hung_up_ = false;
};

/// Listens in a folder of its own, which only this user can enter.
class SupervisionListener {
 public:
  SupervisionListener();
  SupervisionListener(const SupervisionListener&) = delete;
  SupervisionListener& operator=(const SupervisionListener&) = delete;
  SupervisionListener(SupervisionListener&&) = delete;
  SupervisionListener& operator=(SupervisionListener&&) = delete;
  ~SupervisionListener();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::filesystem::path path() const { return folder_ / "line"; }
  /// The line does not exist until someone has called.
  [[nodiscard]] SupervisionLine accept() const;

 private:
  std::filesystem::path folder_;
  Descriptor socket_;
};

}  // namespace sagitta::cli
