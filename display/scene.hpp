#pragma once

#include <string>

#include "common/detector/modules.hpp"
#include "display/result.hpp"

namespace sagitta::display {

/// One event as web/event_view.js draws it. With truth each track gets a verdict, and the particles that pass the
/// cuts and have no track are added. Throws EventError if the result is of other hits.
std::string scene_json(const std::string& title, const Hits& hits, const Result& result, const Truth* truth = nullptr,
                       const validation::ScoreCuts& cuts = {}, const ModuleTable* modules = nullptr);

}  // namespace sagitta::display
