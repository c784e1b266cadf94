// How far an inexact result may lie from the true one, and still be called verified.
#pragma once

#include <algorithm>
#include <cmath>
#include <tilelab/dtype.hpp>

namespace tilelab {

/// Rounds to `dtype` through fp32, to nearest even. A number that is too large becomes an infinity.
inline double rounded(double number, DType dtype) {
  const auto single = static_cast<float>(number);
  Bits bits = 0;
  narrow(dtype, std::span(&single, 1), std::as_writable_bytes(std::span(&bits, 1)).data());
  return to_number(bits, dtype);
}

/// The error allowed in the result of a curve, a softmax or a norm, before the result is rounded.
inline double usual_error(double truth) {
  return std::max(1e-5 * std::abs(truth), std::abs(truth) < 1e-37 ? 1e-37 : 0);
}

/// How far apart `truth` and a number within `error` of it can be, once both are rounded to `dtype`.
inline double bound_after_rounding(double truth, double error, DType dtype) {
  if (!std::isfinite(truth)) return 0;
  const double low = rounded(truth - error, dtype);
  const double high = rounded(truth + error, dtype);
  if (low == high) return 0;
  if (std::isinf(low) || std::isinf(high)) return INFINITY;  // the result may or may not overflow
  return std::max(high - rounded(truth, dtype), rounded(truth, dtype) - low);
}

}  // namespace tilelab
