// Fills a tensor of any layout from elements in row-major order.
#pragma once

#include <functional>
#include <tilelab/tensor.hpp>

namespace tilelab::internal {

/// Writes `count` elements to `stored`: those from the row-major index `first` on.
using ElementSource = std::function<void(int64_t first, int64_t count, std::byte* stored)>;

/// A tensor with every bit of its slack set, whose logical elements are still to be written.
Tensor with_marked_slack(const TensorType& type);

/// Takes the logical elements from `source`, in order and in runs short enough to stay in the cache.
Tensor filled_from(const TensorType& type, const ElementSource& source);

/// The same storage, with the slack counted as logical elements.
inline TensorType slack_included(const TensorType& type) { return {type.padded_shape(), type.dtype(), type.layout()}; }

}  // namespace tilelab::internal
