// Builders of the pools.
#pragma once

#include <optional>
#include <tilelab/function.hpp>

namespace tilelab {

/// Each list has one entry for each axis of the window. An entry of `pads` is a (before, after) pair.
struct PoolOptions {
  /// The default is the window's shape.
  std::optional<DimList> strides{};
  std::optional<DimList> pads{};
  std::optional<DimList> dilations{};
  /// Keeps a last window that runs over the end.
  bool ceil_mode = false;
  /// Whether an average counts the pads among its elements.
  bool count_pads = true;
};

/// The window slides over as many trailing axes as it has entries, as in PyTorch.
Value max_pool(const Value& input, DimList window, const PoolOptions& options = {});
Value avg_pool(const Value& input, DimList window, const PoolOptions& options = {});

}  // namespace tilelab
