// Lowers, runs and verifies a graph of one input in a single call.
#pragma once

#include <gtest/gtest.h>

#include <tilelab/tilelab.hpp>

#include "helpers/random_ops.hpp"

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

/// The verified result of `make` for an fp32 input that holds 0, 1, 2 and so on.
inline Tensor evaluate(const Shape& shape, const std::function<Value(const Value&)>& make) {
  return evaluate(Tensor::arange({shape, DType::fp32}), make);
}

}  // namespace tilelab::test
