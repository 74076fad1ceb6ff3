#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sagitta::checks {

/// What events say against the settings that they were reconstructed with.
struct Contradiction {
  enum class Kind : std::uint8_t { kFieldShape, kFieldStrength, kLayer, kTimes, kNoTracks };
  static constexpr std::string_view kOpening = "the events contradict the settings: ";

  Kind kind;
  std::string finding;
  std::string advice;  ///< a sentence for a run of the finder, without its full stop

  /// It begins with kOpening.
  [[nodiscard]] std::string message() const {
    return std::string(kOpening) + finding + ". " + advice +
           ". If the settings are right, give --no-check (in Python and C++, set check to false)";
  }
};

}  // namespace sagitta::checks
