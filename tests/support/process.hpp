#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace sagitta::testing {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.append_range(second);
  return first;
}

/// Polls until the condition holds; false if it never does.
bool eventually(const std::function<bool()>& condition, std::chrono::seconds timeout = std::chrono::seconds(60));
bool is_running(pid_t pid);
/// A field of /proc/PID/status, such as VmHWM.
double megabytes_of(pid_t pid, const std::string& field);
/// A loopback endpoint that nothing listens on.
std::string free_endpoint();

/// A child process, with its output captured. It does not outlive this object.
class Process {
 public:
  explicit Process(Words words);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  Process(Process&&) = delete;
  Process& operator=(Process&&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;
  bool has_ended();
  /// The exit status, 128 plus a signal, or -1 if it does not end in time.
  int wait(std::chrono::seconds timeout = std::chrono::seconds(120));
  /// Standard output and error together.
  [[nodiscard]] std::string output() const;

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> output_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

struct Finished {
  int status;
  std::string output;
};

Finished run(Words words);

}  // namespace sagitta::testing
