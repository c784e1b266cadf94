// A one-pad graph, and the plain loop that gives its expected values.
#pragma once

#include <tilelab/function.hpp>
#include <tilelab/pad.hpp>
#include <tilelab/tensor.hpp>
#include <utility>
#include <vector>

namespace tilelab::test {

/// The graph y = pad(x).
inline Function pad_graph(const TensorType& type, DimList pads, Scalar value = {}) {
  Function function("padding");
  function.output("y", pad(function.input("x", type), std::move(pads), {.value = value}));
  return function;
}

/// In row-major order, a tensor of `shape` that holds `input` at `origin` and `value` everywhere else.
inline std::vector<double> plain_pad(const Tensor& input, const Dims& origin, const Shape& shape, double value) {
  std::vector<double> values;
  for_each_index(shape, [&](Dims index) {
    bool inside = true;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      index[axis] -= origin[axis];
      inside = inside && index[axis] >= 0 && index[axis] < input.shape()[axis];
    }
    values.push_back(inside ? input.at(index) : value);
  });
  return values;
}

}  // namespace tilelab::test
