// Rounds a user's number to a dtype, or says why it doesn't fit.
#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <tilelab/error.hpp>
#include <tilelab/scalar.hpp>

#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace {

constexpr float float_infinity = std::numeric_limits<float>::infinity();

template <typename Number>
Bits narrowed(Number number, DType dtype) {
  Bits bits = 0;
  narrow(dtype, std::span<const Number>(&number, 1), std::as_writable_bytes(std::span(&bits, 1)).data());
  return bits;
}

}  // namespace

Scalar Scalar::named(std::string_view name) {
  const std::string word = internal::lower_case(internal::trimmed(name));
  if (word == "zero") return 0;
  if (word == "inf" || word == "+inf" || word == "infinity") return float_infinity;
  if (word == "-inf" || word == "-infinity") return -float_infinity;
  if (word == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (word == "min") return min();
  if (word == "max") return max();
  throw Error("", internal::unknown("value", name, {"zero", "inf", "-inf", "nan", "min", "max"}) +
                      " A number takes no quotes.");
}

Bits Scalar::bits(DType dtype) const { return is_float(dtype) ? float_bits(dtype) : integer_bits(dtype); }

Bits Scalar::float_bits(DType dtype) const {
  if (const auto* limit = std::get_if<Limit>(&value_)) {
    return narrowed(*limit == Limit::min ? -float_infinity : float_infinity, dtype);
  }
  const auto* real = std::get_if<double>(&value_);
  const float single = real != nullptr ? static_cast<float>(*real) : static_cast<float>(std::get<std::int64_t>(value_));
  const Bits bits = narrowed(single, dtype);
  if (!std::isinf(to_number(bits, dtype)) || (real != nullptr && std::isinf(*real))) return bits;
  const double largest = to_number(narrowed(float_infinity, dtype) - 1, dtype);
  throw Error(
      "", fmt::format(
              R"({0} doesn't fit {1}, which holds -{2:.8g} to {2:.8g}. Use a number in that range, "-inf" or "inf".)",
              to_string(), tilelab::to_string(dtype), largest));
}

Bits Scalar::integer_bits(DType dtype) const {
  const std::int64_t low = lowest(dtype);
  const std::int64_t high = highest(dtype);
  if (const auto* limit = std::get_if<Limit>(&value_)) return narrowed(*limit == Limit::min ? low : high, dtype);
  const auto* real = std::get_if<double>(&value_);
  if (real == nullptr || (*real >= -0x1p63 && *real < 0x1p63 && *real == std::trunc(*real))) {
    const std::int64_t number = real != nullptr ? static_cast<std::int64_t>(*real) : std::get<std::int64_t>(value_);
    if (number >= low && number <= high) return narrowed(number, dtype);
  }
  throw Error("", fmt::format("{} doesn't fit {}, which holds whole numbers from {} to {}.", to_string(),
                              tilelab::to_string(dtype), low, high));
}

std::string Scalar::to_string() const {
  if (const auto* limit = std::get_if<Limit>(&value_)) return *limit == Limit::min ? "min" : "max";
  if (const auto* real = std::get_if<double>(&value_)) return std::isnan(*real) ? "nan" : fmt::format("{}", *real);
  return std::to_string(std::get<std::int64_t>(value_));
}

}  // namespace tilelab
