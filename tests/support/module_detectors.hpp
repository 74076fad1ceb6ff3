// Detector files with modules, for the tests and the GPU check.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sagitta::testing {

/// Nothing for another name than these:
///
///     staves     tilted, staggered pixel staves, and discs of trapezoids
///     timed      the same, with 30 ps in every layer
///     inclined   short barrels that go on as rings of inclined modules, and rings in the endcaps, as in ITk
///     stereo     three layers of pixels, and three of strips with stereo partners
///     strips     five such layers of strips alone, whose sides lie close together
///     telescope  planes of hexagons behind a target, some turned, without a field
///
/// Ids have the layer, from 1, as ACTS's volume. Modules for which `is_dead` holds are not live.
std::optional<std::string> module_detector_text(std::string_view name,
                                                bool (*is_dead)(int layer, double phi) = nullptr);

}  // namespace sagitta::testing
