// From NumPy's columns to an event.
#pragma once

#include <fmt/core.h>
#include <pybind11/numpy.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "common/model/hit_order.hpp"

namespace sagitta::python {

namespace py = pybind11;

/// A column may be strided and, as a field of a structured array, unaligned.
template <class Stored, class Value>
std::vector<Value> values_of(const py::handle& column, const char* name) {
  const auto array = py::array_t<Stored, py::array::forcecast>::ensure(column);
  if (!array || array.ndim() != 1) throw EventError(fmt::format("{} is not a column of numbers", name));
  const auto* next = static_cast<const char*>(static_cast<const py::array&>(array).data());
  const py::ssize_t stride = array.strides(0);
  if (stride == sizeof(Stored) && reinterpret_cast<std::uintptr_t>(next) % alignof(Stored) == 0)
    return {array.data(), array.data() + array.size()};
  std::vector<Value> values(array.shape(0));
#pragma GCC unroll 8
  for (Value& value : values) {
    Stored stored;
    std::memcpy(&stored, next, sizeof stored);
    value = static_cast<Value>(stored);
    next += stride;
  }
  return values;
}

inline std::vector<float> coordinates_of(const py::handle& column, const char* name) {
  return py::isinstance<py::array_t<float, 0>>(column) ? values_of<float, float>(column, name)
                                                       : values_of<double, float>(column, name);
}

inline std::vector<std::int64_t> ids_of(const py::handle& column) {
  constexpr const char* kName = "the hit id";
  const py::array array = py::array::ensure(column);
  if (array && (array.dtype().kind() == 'i' || array.dtype().kind() == 'u'))
    return values_of<std::int64_t, std::int64_t>(array, kName);
  std::vector<std::int64_t> ids;
  for (const double id : values_of<double, double>(column, kName)) {
    // Beyond 2^53 a number may have lost digits already.
    if (!(std::abs(id) < 0x1p53) || id != std::floor(id))
      throw EventError(fmt::format("a hit id is {}, not a whole number that is known exactly", id));
    ids.push_back(static_cast<std::int64_t>(id));
  }
  return ids;
}

/// Takes sagitta._hits.Columns. Throws EventError.
inline Hits hits_of(const py::tuple& columns) {
  Hits hits{.x = coordinates_of(columns[1], "x"), .y = coordinates_of(columns[2], "y")};
  hits.z = columns[3].is_none() ? std::vector<float>(hits.x.size()) : coordinates_of(columns[3], "z");
  if (columns[0].is_none()) {
    hits.id.resize(hits.x.size());
    std::iota(hits.id.begin(), hits.id.end(), 1);
    return hits;
  }
  hits.id = ids_of(columns[0]);
  if (!columns[4].cast<bool>()) return hits;
  if (const auto order = order_by_id(hits); !order.empty()) {
    hits = rearranged(hits, order);
    if (const auto twice = std::ranges::adjacent_find(hits.id); twice != hits.id.end())
      throw EventError(fmt::format("hit_id {} is there twice; a table holds one event", *twice));
  }
  return hits;
}

}  // namespace sagitta::python
