#pragma once

#include "io/csv/hits_file.hpp"
#include "tests/support/files.hpp"

namespace sagitta::testing {

inline Hits parse(std::string_view text) { return read_hits("f.csv", bytes_of(text)); }

inline std::string error_in(const std::string& text) {
  return message_of<EventError>([&] { parse(text); });
}

}  // namespace sagitta::testing
