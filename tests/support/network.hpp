#pragma once

#include <filesystem>
#include <string>

#include "tests/support/process.hpp"

namespace sagitta::testing {

/// Network namespaces that act as hosts, joined by a bridge in the first. Host N's port there is `portN`. Making them
/// needs root. They end with this object, and so does all that runs in them.
class Network {
 public:
  static bool is_possible();

  /// Writes the file `hosts`, which names all but the first, into the folder. Throws std::runtime_error.
  Network(int hosts, const std::filesystem::path& folder);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  Network(Network&&) = delete;
  Network& operator=(Network&&) = delete;
  ~Network() { remove_all(); }

  static std::string name_of(int host);
  static std::string address_of(int host);
  /// The command that runs these words there. Its mpirun can start ranks on the other hosts.
  [[nodiscard]] Words on(int host, const Words& words) const;

  // These throw std::runtime_error.
  static void set_link(int host, bool is_up);
  /// Both ways, to a rate as tc writes it.
  static void shape_link(int host, const std::string& rate);

  static void kill_all_on(int host);
  /// It refuses to be entered from now on.
  static void remove(int host);
  /// Logging in to it hangs from now on.
  void silence(int host) const;

 private:
  void connect_all() const;
  void remove_all() const;

  int hosts_;
  std::string agent_;  ///< stands in for ssh
};

}  // namespace sagitta::testing
