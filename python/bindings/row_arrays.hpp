// From the rows of the result tables to NumPy's structured arrays.
#pragma once

#include <pybind11/numpy.h>

#include <algorithm>
#include <cstring>

#include "io/result_rows.hpp"

namespace sagitta::python {

namespace py = pybind11;

/// A word as NumPy stores text. "displaced" is the longest.
using Word = std::array<char32_t, 9>;

inline Word stored(std::string_view text) {
  Word word{};
  std::ranges::copy(text.substr(0, word.size()), word.begin());
  return word;
}

template <class Number>
  requires std::is_arithmetic_v<Number>
Number stored(Number number) {
  return number;
}

inline py::dtype type_of(const Word& word) { return py::dtype(fmt::format("U{}", word.size())); }

template <class Number>
py::dtype type_of(Number /*number*/) {
  return py::dtype::of<Number>();
}

/// Makes the arrays of one table.
template <class Row>
class RowArrays {
 public:
  RowArrays() {
    py::list fields;
    Row{}.for_each_cell(
        [&](auto value, auto... name) { fields.append(py::make_tuple(column_name(name...), type_of(stored(value)))); });
    type_ = py::dtype::from_args(fields);
  }

  py::array operator()(HitIds ids, const ResultColumns& found) const {
    const auto rows = static_cast<py::ssize_t>(Row::count(found));
    // Memory of NumPy's own would first be cleared, field by field.
    const py::bytearray memory(nullptr, rows * type_.itemsize());
    char* const cells = PyByteArray_AsString(memory.ptr());
    fill(ids, found, cells);
    return {type_, rows, cells, memory};
  }

 private:
  [[gnu::flatten]] static void fill(HitIds ids, const ResultColumns& found, char* __restrict next) {
    Row::for_each(ids, found, [&](const Row& row) {
      row.for_each_cell([&](auto value, auto... /*name*/) {
        const auto cell = stored(value);
        std::memcpy(next, &cell, sizeof cell);
        next += sizeof cell;
      });
    });
  }

  py::dtype type_;
};

}  // namespace sagitta::python
