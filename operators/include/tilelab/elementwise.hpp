// Builders of the ops that work element by element.
#pragma once

#include <tilelab/function.hpp>
#include <variant>

namespace tilelab {

/// A number, or a tensor that has the first input's dtype and broadcasts as in NumPy.
using ValueOrNumber = std::variant<Value, Scalar>;

/// Like `call`, but one of the operands may be a number.
Value call_with(const std::shared_ptr<const Operator>& op, const std::vector<ValueOrNumber>& operands,
                Attributes attributes = {});

Value add(const Value& left, const ValueOrNumber& right);
Value sub(const Value& left, const ValueOrNumber& right);
Value mul(const Value& left, const ValueOrNumber& right);
Value div(const Value& left, const ValueOrNumber& right);
Value maximum(const Value& left, const ValueOrNumber& right);
Value minimum(const Value& left, const ValueOrNumber& right);
Value clip(const Value& input, const ValueOrNumber& low, const ValueOrNumber& high);

Value neg(const Value& input);
Value abs(const Value& input);
Value relu(const Value& input);
Value exp(const Value& input);
Value sqrt(const Value& input);
Value cast(const Value& input, DType dtype);
/// Like `cast`, but clamps between integer dtypes instead of wrapping.
Value saturating_cast(const Value& input, DType dtype);

/// Either side may be a number, as in `1 - x`.
Value operator+(const ValueOrNumber& left, const ValueOrNumber& right);
Value operator-(const ValueOrNumber& left, const ValueOrNumber& right);
Value operator*(const ValueOrNumber& left, const ValueOrNumber& right);
Value operator/(const ValueOrNumber& left, const ValueOrNumber& right);
Value operator-(const Value& input);

enum class GeluApproximation : std::uint8_t { none, tanh };

/// These functions take floats, work in fp32 and round once.
Value log(const Value& input);
Value rsqrt(const Value& input);
Value reciprocal(const Value& input);
Value sigmoid(const Value& input);
Value tanh(const Value& input);
Value erf(const Value& input);
Value silu(const Value& input);
Value expm1(const Value& input);
Value log1p(const Value& input);
Value softplus(const Value& input);
Value gelu(const Value& input, GeluApproximation approximate = GeluApproximation::none);
Value pow(const Value& input, Scalar exponent);
/// Accurate for inputs within ±100,000.
Value sin(const Value& input);
Value cos(const Value& input);

/// These functions take floats, and are exact. `round` rounds ties to even.
Value floor(const Value& input);
Value ceil(const Value& input);
Value round(const Value& input);
Value sign(const Value& input);

}  // namespace tilelab
