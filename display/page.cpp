#include "display/page.hpp"

#include <fmt/core.h>

#include "display/web_files.hpp"

namespace sagitta::display {
namespace {

/// Users' text reaches a page only as JSON, and the scripts put it only into text nodes.
std::string page_of(std::initializer_list<std::string_view> scripts, std::string_view json) {
  std::string code;
  for (const std::string_view script : scripts) code += web_file(script);
  std::string data;
  for (const char letter : json) letter == '<' ? data += "\\u003c" : data += letter;  // nothing may end the element
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'self'; img-src data:">
<link rel="icon" href="data:,">
<title>Sagitta</title>
<style>
{}</style>
</head>
<body>
<script id="data" type="application/json">{}</script>
<script type="module">
{}</script>
</body>
</html>
)",
      web_file("page.css"), data, code);
}

}  // namespace

std::string display_page(std::string_view scene_json) {
  return page_of({"elements.js", "viewport.js", "projections.js", "hough.js", "event_view.js", "display.js"},
                 scene_json);
}

std::string report_page(std::string_view report_json) {
  return page_of({"elements.js", "plot.js", "report.js"}, report_json);
}

std::string live_page() {
  return page_of({"elements.js", "plot.js", "viewport.js", "projections.js", "hough.js", "event_view.js", "live.js"},
                 "null");
}

}  // namespace sagitta::display
