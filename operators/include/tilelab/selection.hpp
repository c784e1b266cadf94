// Builders of the ops that compare elements, or pick some of them.
#pragma once

#include <tilelab/elementwise.hpp>

namespace tilelab {

/// The result is `DType::boolean`.
Value equal(const ValueOrNumber& left, const ValueOrNumber& right);
Value not_equal(const ValueOrNumber& left, const ValueOrNumber& right);
Value less(const ValueOrNumber& left, const ValueOrNumber& right);
Value less_equal(const ValueOrNumber& left, const ValueOrNumber& right);
Value greater(const ValueOrNumber& left, const ValueOrNumber& right);
Value greater_equal(const ValueOrNumber& left, const ValueOrNumber& right);
/// One of the two choices may be a number.
Value where(const Value& condition, const ValueOrNumber& if_true, const ValueOrNumber& if_false);
/// The logical ops take bool tensors.
Value logical_and(const Value& left, const Value& right);
Value logical_or(const Value& left, const Value& right);
Value logical_not(const Value& input);

struct SliceOptions {
  /// The axes that `starts` and `ends` apply to. The default is the leading axes.
  std::optional<DimList> axes{};
  /// 1 by default. A negative step goes backwards.
  std::optional<DimList> steps{};
};

/// Python's `x[start:end:step]` on each axis.
Value slice(const Value& input, DimList starts, DimList ends, const SliceOptions& options = {});

}  // namespace tilelab
