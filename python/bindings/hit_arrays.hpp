// From NumPy's columns to an event.
#pragma once

#include <fmt/core.h>
#include <pybind11/numpy.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "common/event/hit_order.hpp"
#include "common/system/printable.hpp"
#include "io/csv/cell_text.hpp"
#include "io/csv/hits_header.hpp"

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

/// From 2^`digits` on, a floating-point number may have lost digits already.
inline std::int64_t id_of(double id, int digits) {
  if (!(std::abs(id) < static_cast<double>(std::int64_t{1} << digits)) || id != std::floor(id)) {
    throw EventError(fmt::format("a hit id is {}, not a whole number that is known exactly; keep ids as integers", id));
  }
  return static_cast<std::int64_t>(id);
}

/// The binary digits of a floating-point type, up to a double's.
inline int digits_of(const py::dtype& type) {
  constexpr int kHalfDigits = 11;
  if (type.itemsize() == 2) return kHalfDigits;
  return type.itemsize() == 4 ? std::numeric_limits<float>::digits : std::numeric_limits<double>::digits;
}

/// Python's integers and texts are read by their digits, so that none passes through a float.
inline void take_id_objects(const py::handle& column, Hits& hits) {
  bool has_negative = false;
  for (const py::handle& object : column) {
    const std::string text =
        py::isinstance<py::bytes>(object) ? object.cast<std::string>() : py::str(object).cast<std::string>();
    const auto id = whole_number(trimmed(text), '.');
    if (!id) {
      throw EventError(
          fmt::format("a hit id is {}, not a whole number of 64 bits that is known exactly", printable(text)));
    }
    if (*id < 0) (trimmed(text).starts_with('-') ? has_negative : hits.ids_are_unsigned) = true;
    hits.id.push_back(*id);
  }
  if (has_negative && hits.ids_are_unsigned) throw EventError(std::string(kMixedIds));
}

inline void take_ids(const py::handle& column, Hits& hits) {
  constexpr const char* kName = "the hit id";
  const py::array array = py::array::ensure(column);
  if (!array || array.ndim() != 1) throw EventError(fmt::format("{} is not a column of numbers", kName));
  const char kind = array.dtype().kind();
  if (kind == 'i' || kind == 'u') {
    hits.id = values_of<std::int64_t, std::int64_t>(array, kName);
    hits.ids_are_unsigned = kind == 'u' && array.itemsize() == sizeof(std::uint64_t);
  } else if (kind == 'f' && py::hasattr(column, "dtype")) {
    const int digits = digits_of(array.dtype());
    for (const double id : values_of<double, double>(array, kName)) hits.id.push_back(id_of(id, digits));
  } else {
    // Of a list with integers on both sides of 2^63, NumPy has made floats.
    take_id_objects(kind == 'f' ? column : array, hits);
  }
}

/// `read_hits` always gives a column z. It marks one that the file lacked with this.
inline constexpr float kAbsentZ = -0.0F;

/// Takes the places, and their columns of whole and of real numbers.
inline void take_optional_columns(const py::tuple& columns, Hits& hits) {
  const auto places = columns[0].cast<OptionalPlaces>();
  OptionalValues values;
  for (std::size_t column = 0; column < kWholeColumns; ++column) {
    if (!places.whole[column]) continue;
    Hits numbers;
    try {
      take_ids(columns[1][py::int_(column)], numbers);
    } catch (const EventError&) {
      throw EventError("modules' ids and channels must be whole numbers that are known exactly; keep them as integers");
    }
    values.whole[column] = std::move(numbers.id);
  }
  for (std::size_t column = 0; column < kRealColumns; ++column) {
    if (places.real[column])
      values.real[column] = coordinates_of(columns[2][py::int_(column)], "a position, variance, value or time");
  }
  std::move(values).move_to(hits, places);
}

/// Takes sagitta._hits.Columns. Throws EventError.
inline Hits hits_of(const py::tuple& columns) {
  Hits hits;
  if (!columns[5].is_none()) take_optional_columns(columns[5], hits);
  if (hits.are_cells) return hits;
  if (columns[1].is_none()) {
    hits.x = hits.y = hits.z = std::vector<float>(hits.local0.size());
  } else {
    hits.x = coordinates_of(columns[1], "x"), hits.y = coordinates_of(columns[2], "y");
    hits.z = columns[3].is_none() ? std::vector<float>(hits.x.size(), kAbsentZ) : coordinates_of(columns[3], "z");
    hits.was_given_z = !std::ranges::all_of(hits.z, [](float z) { return z == 0 && std::signbit(z); });
  }
  if (columns[0].is_none()) {
    hits.id.resize(hits.x.size());
    std::iota(hits.id.begin(), hits.id.end(), 1);
    return hits;
  }
  take_ids(columns[0], hits);
  if (const auto order = order_by_id(hits); !order.empty()) {
    const bool may_share_ids = columns[4].cast<bool>();
    if (const auto rows = repeated_id(hits, order, may_share_ids)) {
      throw EventError(fmt::format("{} {} is there twice; a table holds one event",
                                   may_share_ids ? "measurement_id" : "hit_id", hits.id_text(hits.id[rows->first])));
    }
    return rearranged(hits, order);
  }
  return hits;
}

}  // namespace sagitta::python
