#include "tests/support/process.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <stdexcept>
#include <thread>

namespace sagitta::testing {
namespace {

std::string status_field(pid_t pid, const std::string& field) {
  std::ifstream status("/proc/" + std::to_string(pid) + "/status");
  for (std::string word; status >> word;) {
    if (word == field + ":" && status >> word) return word;
  }
  return "";
}

}  // namespace

bool eventually(const std::function<bool()>& condition, std::chrono::seconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

bool is_running(pid_t pid) {
  const std::string state = status_field(pid, "State");
  return !state.empty() && state != "Z";
}

double megabytes_of(pid_t pid, const std::string& field) { return std::stod("0" + status_field(pid, field)) / 1024; }

std::string free_endpoint() {
  // Below the ports that the kernel hands out, one of which mpirun could take before the service binds it.
  constexpr int kFirst = 20'000;
  constexpr int kPorts = 10'000;
  static std::atomic<int> next = getpid() % kPorts * 7;
  for (int tried = 0; tried < kPorts; ++tried) {
    const int port = kFirst + next++ % kPorts;
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const bool is_free = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    close(probe);
    if (is_free) return "tcp://127.0.0.1:" + std::to_string(port);
  }
  throw std::runtime_error("no free port");
}

Process::Process(Words words) : output_(std::tmpfile(), &std::fclose) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, fileno(output_.get()), stream);
  if (posix_spawnp(&pid_, arguments.front(), &actions, nullptr, arguments.data(), environ) != 0) status_ = 127;
  posix_spawn_file_actions_destroy(&actions);
}

Process::~Process() {
  // Two interrupts let `launch` take its ranks with it.
  for (const int number : {SIGINT, SIGINT, SIGKILL}) {
    signal(number);
    wait(std::chrono::seconds(2));
  }
}

void Process::signal(int number) const {
  if (!status_) kill(pid_, number);
}

bool Process::has_ended() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_)
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return status_.has_value();
}

int Process::wait(std::chrono::seconds timeout) {
  eventually([&] { return has_ended(); }, timeout);
  return status_.value_or(-1);
}

std::string Process::output() const {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = pread(fileno(output_.get()), buffer.data(), buffer.size(), std::ssize(text))) > 0;)
    text.append(buffer.data(), count);
  return text;
}

Finished run(Words words) {
  Process process(std::move(words));
  const int status = process.wait();
  return {status, process.output()};
}

}  // namespace sagitta::testing
