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
/// Between integer dtypes it clamps, where `cast` wraps.
Value saturating_cast(ValueRef input, DType dtype);

/// Either side may be a number, as in `1 - x`.
Value operator+(const ValueOrNumber& left, const ValueOrNumber& right);
Value operator-(const ValueOrNumber& left, const ValueOrNumber& right);
Value operator*(const ValueOrNumber& left, const ValueOrNumber& right);
Value operator/(const ValueOrNumber& left, const ValueOrNumber& right);
Value operator-(ValueRef input);

enum class GeluApproximation : std::uint8_t { none, tanh };

/// These take floats, work in fp32 and round once.
Value log(ValueRef input);
Value rsqrt(ValueRef input);
Value reciprocal(ValueRef input);
Value sigmoid(ValueRef input);
Value tanh(ValueRef input);
Value erf(ValueRef input);
Value silu(ValueRef input);
Value expm1(ValueRef input);
Value log1p(ValueRef input);
Value softplus(ValueRef input);
Value gelu(ValueRef input, GeluApproximation approximate = GeluApproximation::none);
Value pow(ValueRef input, Scalar exponent);

}  // namespace tilelab
