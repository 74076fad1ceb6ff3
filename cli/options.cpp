#include "cli/options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/config_file.hpp"
#include "common/event/errors.hpp"
#include "io/toml/suggest.hpp"

namespace sagitta::cli {
namespace {

std::string nearest_of(const std::vector<std::string>& known, const std::string& typed) {
  return did_you_mean(typed, std::vector<std::string_view>(known.begin(), known.end()));
}

/// CLI11 would complain of what a mistyped word leaves missing, rather than of the word.
void reject_unknown_words(const CLI::App& app) {
  for (const CLI::App* inner : app.get_subcommands()) reject_unknown_words(*inner);
  if (app.remaining().empty()) return;
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  for (const CLI::App* inner : app.get_subcommands({})) known.push_back(inner->get_name());
  const std::string word = app.remaining().front();
  throw SettingsError(
      fmt::format("'{}' is not known here{}; see --help", word, nearest_of(known, word.substr(0, word.find('=')))));
}

}  // namespace

Option Option::required() const { return Option(option_->required()->default_str("")); }
Option Option::one_of(const std::vector<std::string>& choices) const {
  return Option(option_->check([=](const std::string& text) {
    return std::ranges::contains(choices, text)
               ? ""
               : fmt::format("'{}' is not one of {}{}", text, fmt::join(choices, ", "), nearest_of(choices, text));
  }));
}
Option Option::hidden() const { return Option(option_->group("")); }
Option Option::alone_means(const std::string& value) const {
  return Option(option_->expected(0, 1)->default_str(value));
}

Option Option::within(double low, double high) const {
  return Option(option_->check([=](const std::string& text) {
    double value = 0;
    return CLI::detail::lexical_cast(text, value) && value >= low && value <= high
               ? ""
               : fmt::format("'{}' is not a number from {} to {}", text, low, high);
  }));
}

Command Command::subcommand(const std::string& name, const std::string& purpose, const std::string& example) const {
  app_->require_subcommand(1);
  return {app_->add_subcommand(name, purpose)->require_subcommand(0)->footer("Example:\n  " + example), chosen_};
}

template <class T>
Option Command::option(const std::string& name, const std::string& type, T& target, const std::string& help) const {
  CLI::Option* option = app_->add_option(name, target, help)->type_name(type);
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    if (target != T{}) option->capture_default_str();
  }
  // A list takes one value each time that it is named, so that it cannot swallow the inputs after it.
  if (name.starts_with('-')) option->allow_extra_args(false);
  return Option(option);
}

template Option Command::option(const std::string&, const std::string&, int&, const std::string&) const;
template Option Command::option(const std::string&, const std::string&, double&, const std::string&) const;
template Option Command::option(const std::string&, const std::string&, std::string&, const std::string&) const;
template Option Command::option(const std::string&, const std::string&, std::vector<std::string>&,
                                const std::string&) const;

void Command::flag(const std::string& name, bool& target, const std::string& help) const {
  app_->add_flag(name, target, help);
}

void Command::on_run(std::function<int()> run) const {
  app_->callback([chosen = chosen_, run = std::move(run)] { *chosen = run; });
}

// CLI11's own reader serves only the top command, and takes text that is not TOML without a word.
void Command::fill_in_from(const std::string& path) const {
  std::vector<std::string> known;
  for (const CLI::Option* option : app_->get_options()) {
    if (!option->get_group().empty() && !option->check_lname("help") && !option->check_lname("config"))
      known.push_back(option->get_single_name());
  }
  for (const auto& [place, key, value] : read_config_file(path)) {
    if (!std::ranges::contains(known, key))
      throw SettingsError(
          fmt::format("{}: '{}' is no option of {}{}", place, key, app_->get_name(), nearest_of(known, key)));
    CLI::Option* option = app_->get_option("--" + key);
    try {
      if (option->count() == 0) option->add_result(value)->run_callback();
    } catch (const CLI::ParseError& error) {
      throw SettingsError(fmt::format("{}: {}", place, error.what()));
    }
  }
}

std::vector<std::string> Command::given_except(const std::vector<std::string>& names) const {
  std::vector<std::string> words;
  for (const CLI::Option* option : app_->get_options()) {
    if (std::ranges::contains(names, option->get_name())) continue;
    for (const std::string& value : option->results()) {
      if (!value.empty()) words.push_back(option->get_name() + "=" + value);  // or it would take the next word
    }
  }
  return words;
}

void remark(const std::string& message) { fmt::print(stderr, "sagitta: {}\n", message); }

int run_program(std::span<char*> arguments, const std::function<std::string()>& version,
                const std::function<void(const Command&)>& define) {
  CLI::App app("Sagitta turns the hits of collider events into particle tracks.", "sagitta");
  app.set_version_flag("--version", version);
  app.footer(
      "Example:\n  sagitta simulate --out events\n  sagitta find events --detector toy --out results\n"
      "  sagitta score events results");
  std::function<int()> chosen;
  define(Command(&app, &chosen));
  try {
    try {
      app.parse(static_cast<int>(arguments.size()), arguments.data());
    } catch (const CLI::Success& request) {
      return app.exit(request);
    } catch (const CLI::ParseError& error) {
      if (arguments.size() == 1) fmt::print(stderr, "{}", app.help());
      reject_unknown_words(app);
      throw SettingsError(fmt::format("{}; see --help", error.what()));
    }
    return chosen();
  } catch (const std::exception& error) {
    remark(error.what());
    return dynamic_cast<const SettingsError*>(&error) != nullptr ? kWrongCall : kSomeFailed;
  }
}

}  // namespace sagitta::cli
