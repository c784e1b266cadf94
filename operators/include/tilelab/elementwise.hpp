// Builders of the ops that work element by element.
#pragma once

#include <tilelab/function.hpp>
#include <variant>

namespace tilelab {

/// A tensor of the first input's dtype, which broadcasts as in NumPy, or a number.
using ValueOrNumber = std::variant<Value, Scalar>;

Value add(const Value& left, const ValueOrNumber& right);
Value sub(const Value& left, const ValueOrNumber& right);
Value mul(const Value& left, const ValueOrNumber& right);
Value div(const Value& left, const ValueOrNumber& right);
Value maximum(const Value& left, const ValueOrNumber& right);
Value minimum(const Value& left, const ValueOrNumber& right);

Value neg(const Value& input);
Value abs(const Value& input);
Value relu(const Value& input);
Value exp(const Value& input);
Value sqrt(const Value& input);
Value cast(const Value& input, DType dtype);

}  // namespace tilelab
