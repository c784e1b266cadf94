// Builders of the reductions.
#pragma once

#include <optional>
#include <tilelab/function.hpp>

namespace tilelab {

struct ReduceOptions {
  /// The axes to reduce. The default is every axis.
  std::optional<DimList> axes{};
  bool keepdims = false;
};

Value reduce_sum(const Value& input, const ReduceOptions& options = {});
Value reduce_mean(const Value& input, const ReduceOptions& options = {});
Value reduce_max(const Value& input, const ReduceOptions& options = {});
Value reduce_min(const Value& input, const ReduceOptions& options = {});

}  // namespace tilelab
