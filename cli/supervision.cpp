#include "cli/supervision.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

namespace sagitta::cli {
namespace {

[[noreturn]] void fail(const std::filesystem::path& path) {
  throw std::system_error(errno, std::generic_category(), path.string());
}

/// `attach` is bind or connect.
template <class Attach>
Descriptor socket_at(const std::filesystem::path& path, Attach attach) {
  sockaddr_un address{.sun_family = AF_UNIX};
  errno = ENAMETOOLONG;
  if (path.string().size() >= sizeof address.sun_path) fail(path);
  path.string().copy(&address.sun_path[0], sizeof address.sun_path);
  Descriptor made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (attach(made.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) fail(path);
  return made;
}

}  // namespace

SupervisionLine SupervisionLine::connect(const std::filesystem::path& path) {
  return SupervisionLine(socket_at(path, ::connect));
}

void SupervisionLine::say(Word word) const {
  if (exists()) send(socket_.number(), &word, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::string SupervisionLine::receive() {
  std::string words;
  std::array<char, 256> buffer{};
  while (exists() && !has_hung_up_) {
    const ssize_t count = recv(socket_.number(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    has_hung_up_ = count == 0 || (count < 0 && errno == ECONNRESET);
    if (count <= 0) break;
    words.append(buffer.data(), count);
  }
  return words;
}

SupervisionListener::SupervisionListener() {
  std::string name = std::filesystem::temp_directory_path() / "sagitta-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail(name);
  folder_ = name;
  socket_ = socket_at(path(), ::bind);
  if (listen(socket_.number(), 1) != 0) fail(path());
}

SupervisionListener::~SupervisionListener() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

SupervisionLine SupervisionListener::accept() const {
  return SupervisionLine(Descriptor(accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC)));
}

}  // namespace sagitta::cli
