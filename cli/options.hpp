// A narrow door to CLI11, whose header takes many seconds to compile and lint in each file that includes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace sagitta::cli {

enum ExitStatus : std::uint8_t { kAllDone = 0, kSomeFailed = 1, kWrongCall = 2 };

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option required() const;
  Option within(double low, double high) const;
  Option one_of(const std::vector<std::string>& choices) const;
  Option hidden() const;
  /// Lets the option be given without a value.
  Option alone_means(const std::string& value) const;

 private:
  CLI::Option* option_;
};

class Command {
 public:
  Command(CLI::App* app, std::function<int()>* chosen) : app_(app), chosen_(chosen) {}

  [[nodiscard]] Command subcommand(const std::string& name, const std::string& purpose,
                                   const std::string& example) const;
  /// A name without dashes is positional. The target's value is the default, and must outlive the run.
  template <class T>
  Option option(const std::string& name, const std::string& type, T& target, const std::string& help) const;
  void flag(const std::string& name, bool& target, const std::string& help) const;
  /// What to do if this is the command that was given; it returns the exit status.
  void on_run(std::function<int()> run) const;
  /// Gives the options that the command line has left out their values from a TOML file. Throws SettingsError.
  void fill_in_from(const std::string& path) const;
  /// The options that were given, other than these, as words for another command line.
  [[nodiscard]] std::vector<std::string> given_except(const std::vector<std::string>& names) const;

 private:
  CLI::App* app_;
  std::function<int()>* chosen_;
};

/// Tells the user on standard error.
void remark(const std::string& message);

/// Parses the command line and runs the command. Errors become a message and an exit status.
int run_program(std::span<char*> arguments, const std::function<std::string()>& version,
                const std::function<void(const Command&)>& define);

}  // namespace sagitta::cli
