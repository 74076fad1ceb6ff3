#include "io/toml/menu_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/toml/toml_section.hpp"

namespace sagitta {
namespace {

constexpr int kMenuFormat = 1;
constexpr Range kCut{0, 1e9F};

/// A name goes into files and counters, so it is one plain word.
bool is_plain(const std::string& name) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  return !name.empty() && name.size() <= 60 && std::isalpha(static_cast<unsigned char>(name.front())) != 0 &&
         std::ranges::all_of(name, is_allowed);
}

int whole_number(const TomlSection& section, std::string_view key) {
  const float value = section.number(key, {1, 1e7F}, 1);
  if (value != std::round(value)) section.fail(key, "must be a whole number");
  return static_cast<int>(value);
}

TriggerLine read_line(const TomlSection& section) {
  TriggerLine line{.name = section.text("name"),
                   .count = whole_number(section, "count"),
                   .prescale = whole_number(section, "prescale")};
  if (!is_plain(line.name))
    section.fail("name", "must start with a letter, and have at most 60 letters, digits, _ and -");
  std::vector<std::string_view> keys{"name", "object", "count", "prescale"};
  const auto cut = [&](std::string_view key) { return section.number(keys.emplace_back(key), kCut, 0); };
  line.min_pt = cut("min_pt");
  const std::string object = section.text("object");
  if (object == "track") {
    line.max_eta = cut("max_eta");
    line.min_hits = cut("min_hits");
    line.min_d0_significance = cut("min_d0_significance");
    line.max_activity = cut("max_activity");
  } else if (object == "primary_vertex") {
    line.object = TriggerLine::Object::kPrimaryVertex;
    line.min_tracks = cut("min_tracks");
  } else if (object == "displaced_vertex") {
    line.object = TriggerLine::Object::kDisplacedVertex;
    line.min_tracks = cut("min_tracks");
    line.min_mass = cut("min_mass");
    line.min_flight = cut("min_flight");
    line.min_significance = cut("min_significance");
    line.outside_material = section.flag(keys.emplace_back("outside_material"));
  } else {
    section.fail("object", R"(must be "track", "primary_vertex" or "displaced_vertex")");
  }
  section.allow_only(keys);
  return line;
}

}  // namespace

Menu parse_menu(std::string_view file_name, std::string_view text) {
  const toml::table document = parse_toml(file_name, text);
  const TomlSection top(document, file_name);
  top.require_format(kMenuFormat);
  top.allow_only({"format", "line"});
  Menu menu;
  for (const TomlSection& section : top.tables("line")) {
    TriggerLine line = read_line(section);
    if (std::ranges::contains(menu, line.name, &TriggerLine::name)) section.fail("name", "is that of another line");
    menu.push_back(std::move(line));
  }
  if (menu.empty() || menu.size() > kMostTriggerLines)
    top.fail("line", fmt::format("must stand from 1 to {} times, as [[line]]", kMostTriggerLines));
  return menu;
}

}  // namespace sagitta
