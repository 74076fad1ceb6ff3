#include "cli/options.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "common/files/suggest.hpp"
#include "common/model/errors.hpp"

namespace sagitta::cli {
namespace {

/// CLI11 would complain of what a mistyped word leaves missing, rather than of the word.
void reject_unknown_words(const CLI::App& app) {
  for (const CLI::App* inner : app.get_subcommands()) reject_unknown_words(*inner);
  if (app.remaining().empty()) return;
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  for (const CLI::App* inner : app.get_subcommands({})) known.push_back(inner->get_name());
  const std::string word = app.remaining().front();
  throw SettingsError(fmt::format(
      "'{}' is not known here{}; see --help", word,
      did_you_mean(word.substr(0, word.find('=')), std::vector<std::string_view>(known.begin(), known.end()))));
}

}  // namespace

Option Option::required() const { return Option(option_->required()->default_str("")); }
Option Option::one_of(const std::vector<std::string>& choices) const {
  return Option(option_->check(CLI::IsMember(choices).description("")));
}
Option Option::hidden() const { return Option(option_->group("")); }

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

std::vector<std::string> Command::given_except(const std::vector<std::string>& names) const {
  std::vector<std::string> words;
  for (const CLI::Option* option : app_->get_options()) {
    if (std::ranges::count(names, option->get_name()) > 0) continue;
    for (const std::string& value : option->results()) words.push_back(option->get_name() + "=" + value);
  }
  return words;
}

int run_program(std::span<char*> arguments, const std::function<std::string()>& version,
                const std::function<void(const Command&)>& define) {
  CLI::App app("Sagitta turns the hits of collider events into particle tracks.", "sagitta");
  app.set_version_flag("--version", version);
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
    fmt::print(stderr, "sagitta: {}\n", error.what());
    return dynamic_cast<const SettingsError*>(&error) != nullptr ? kWrongCall : kSomeFailed;
  }
}

}  // namespace sagitta::cli
