#pragma once

#include <gtest/gtest.h>

#include <tilelab/tilelab.hpp>

namespace tilelab::test {

/// The verified result of `make` for one input.
inline Tensor evaluate(const Tensor& input, const std::function<Value(const Value&)>& make,
                       const Schedule& schedule = {}) {
  Function function("test");
  function.output("y", make(function.input("x", input.type())));
  const Result result = simulate(lower(function, schedule), {{"x", input}});
  EXPECT_TRUE(result.verified());
  return result.outputs.at("y");
}

/// For an input that holds 0, 1, 2 and so on.
inline Tensor evaluate(const Shape& shape, const std::function<Value(const Value&)>& make) {
  return evaluate(Tensor::arange({shape, DType::fp32}), make);
}

/// In any mode, with crops, and with amounts longer than a short axis.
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

}  // namespace tilelab::test
