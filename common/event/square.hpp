#pragma once

#include <concepts>

namespace sagitta {

template <std::floating_point Number>
constexpr Number square(Number x) {
  return x * x;
}

}  // namespace sagitta
