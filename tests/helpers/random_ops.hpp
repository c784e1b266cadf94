// Draws valid calls of each built-in operator at random, for property tests.
#pragma once

#include <numeric>
#include <tilelab/tilelab.hpp>

namespace tilelab::test {

/// A pad in any mode, with crops, and with amounts longer than a short axis.
inline Value random_pad(Trial& trial, const Value& input) {
  const Shape shape = input.type().shape();
  std::vector<int64_t> pads(2 * shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) {
    for (const int side : {0, shape.rank()}) {
      if (trial.between(0, 1) == 1)
        pads[axis + side] = trial.between(-((shape[axis] - 1) / 2), axis >= shape.rank() - 2 ? 9 : 1);
    }
  }
  const auto mode = static_cast<PadMode>(trial.between(0, 4));
  if (trial.between(0, 1) == 1) return pad(input, pads, {.mode = mode, .convention = PadConvention::onnx});
  std::vector<int64_t> torch;
  for (int axis = shape.rank() - 1; axis >= 0; --axis)
    torch.insert(torch.end(), {pads[axis], pads[axis + shape.rank()]});
  return pad(input, torch, {.mode = mode, .value = mode == PadMode::constant ? 7 : 0});
}

inline Value random_fillpad(Trial& trial, const Value& input) {
  const Shape shape = input.type().shape();
  if (shape.rank() < 2 || trial.between(0, 2) == 0) return fillpad(input, {.value = 3});
  const auto axis = static_cast<int>(trial.between(1, shape.rank() - 1));
  std::vector<int64_t> lengths(shape[0]);
  for (int64_t& length : lengths) length = trial.between(0, shape[axis]);
  return fillpad(input, {.value = Scalar::min(), .axes = DimList{axis}, .lengths = lengths});
}

inline std::vector<int64_t> shuffled(Trial& trial, std::vector<int64_t> values) {
  for (int64_t last = std::ssize(values) - 1; last > 0; --last) std::swap(values[last], values[trial.between(0, last)]);
  return values;
}

inline std::vector<int64_t> shuffled_axes(Trial& trial, const Value& input) {
  std::vector<int64_t> axes(input.type().rank());
  std::iota(axes.begin(), axes.end(), 0);
  return shuffled(trial, axes);
}

inline Value random_rearrangement(Trial& trial, const Value& input) {
  const Shape shape = input.type().shape();
  const int64_t kind = trial.between(0, 3);
  if (kind == 0) return permute(input, shuffled_axes(trial, input), 5);
  if (kind == 1 && shape.rank() >= 2) return to_layout(input, static_cast<Layout>(trial.between(0, 1)), 6);
  std::vector<int64_t> extents = shuffled(trial, {shape.begin(), shape.end()});
  extents.resize(trial.between(0, shape.rank() - 1));
  extents.push_back(-1);
  return reshape(input, shuffled(trial, extents));
}

inline Value random_reduction(Trial& trial, const Value& input, bool float_sums = true) {
  std::vector<int64_t> axes = shuffled_axes(trial, input);
  axes.resize(trial.between(1, std::ssize(axes)));
  const bool floats = is_float(input.type().dtype());
  const auto reduce = std::array{reduce_max, reduce_min, reduce_sum, reduce_mean}[trial.between(0, !floats      ? 2
                                                                                                   : float_sums ? 3
                                                                                                                : 1)];
  return reduce(input, {.axes = DimList(axes), .keepdims = trial.between(0, 1) == 1});
}

/// `other` makes a second operand of the shape that it is given.
inline Value random_elementwise(Trial& trial, const Value& input, const std::function<Value(const Shape&)>& other) {
  using Unary = Value (*)(const Value&);
  using Binary = Value (*)(const Value&, const ValueOrNumber&);
  const bool floats = is_float(input.type().dtype());
  const int64_t kind = trial.between(0, 4);
  if (kind == 0) return cast(input, trial.dtype());
  if (kind == 1) return std::array<Unary, 5>{neg, abs, relu, exp, sqrt}[trial.between(0, floats ? 4 : 2)](input);
  const Binary binary = std::array<Binary, 6>{add, sub, mul, maximum, minimum, div}[trial.between(0, floats ? 5 : 4)];
  if (kind == 2) return binary(input, 3);
  Shape shape = input.type().shape();
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = trial.between(0, 2) == 0 ? 1 : shape[axis];
  return kind == 3 ? binary(input, other(shape)) : binary(other(shape), input);
}

inline Value random_elementwise(Trial& trial, const Value& input) {
  return random_elementwise(trial, input, [&](const Shape& shape) { return trial.input(shape, input.type().dtype()); });
}

/// A few ops on one input. The graph has no float sums, so its bits are the same under any schedule.
inline Value random_graph(Trial& trial, Value value) {
  for (int64_t ops = trial.between(1, 5); ops > 0; --ops) {
    const int64_t kind = trial.between(0, 3);
    const auto cropped = [source = value](const Shape& shape) { return pad_to(neg(source), shape); };
    value = kind == 0   ? random_pad(trial, value)
            : kind == 1 ? random_rearrangement(trial, value)
                        : random_elementwise(trial, value, cropped);
  }
  return trial.between(0, 2) == 0 ? random_reduction(trial, value, false) : value;
}

}  // namespace tilelab::test
