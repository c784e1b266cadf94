// A number that has no dtype yet.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <tilelab/dtype.hpp>
#include <variant>

namespace tilelab {

/// A number as the user wrote it, before conversion to a dtype.
class Scalar {
 public:
  Scalar() = default;
  template <std::integral Integer>
  Scalar(Integer value) : value_(static_cast<std::int64_t>(value)) {}
  Scalar(double value) : value_(value) {}

  /// The infinities for floats, and the limits for integers.
  static Scalar min() { return Scalar(Limit::min); }
  static Scalar max() { return Scalar(Limit::max); }
  /// Reads "zero", "inf", "-inf", "nan", "min" or "max".
  static Scalar named(std::string_view name);

  /// The element of `dtype` for this number. Throws `Error` if the dtype can't hold it.
  Bits bits(DType dtype) const;
  std::string to_string() const;

 private:
  enum class Limit { min, max };
  explicit Scalar(Limit limit) : value_(limit) {}
  Bits float_bits(DType dtype) const;
  Bits integer_bits(DType dtype) const;

  std::variant<std::int64_t, double, Limit> value_;
};

}  // namespace tilelab
