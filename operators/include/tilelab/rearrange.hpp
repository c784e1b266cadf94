// Builders of the ops that move elements and keep every bit. The result's slack, if it has any, holds `pad_value`.
#pragma once

#include <tilelab/function.hpp>
#include <tilelab/operators.hpp>

namespace tilelab {

Value transpose(const Value& input, int first_axis, int second_axis, Scalar pad_value = {});
/// Axis `i` of the result is axis `axes[i]` of the input.
Value permute(const Value& input, DimList axes, Scalar pad_value = {});
Value to_layout(const Value& input, Layout layout, Scalar pad_value = {});
/// One entry of `shape` may be -1. No kernel runs if the elements are already where they belong.
Value reshape(const Value& input, DimList shape);

Value broadcast_to(const Value& input, DimList shape);
Value concat(const std::vector<Value>& inputs, int axis);

}  // namespace tilelab
