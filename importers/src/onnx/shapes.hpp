// The shapes of a node's results, and the amounts and axes that decide them. Every function here throws `Error` if the
// model doesn't give what it needs.
#pragma once

#include "onnx/nodes.hpp"

namespace tilelab::internal::model {

/// Infers the ops that the ONNX library infers too little of, or knows only in older opsets. Empty for any other op.
std::vector<TensorInfo> own_inference(const Node& node);

/// Every before, then every after, for all axes.
Integers pad_amounts(const Node& node);
/// The target with its zeros replaced. It may still hold a -1.
Elements reshape_target(const Node& node);
/// Empty if the node reduces nothing.
Integers reduced_axes(const Node& node);
Integers permutation(const Node& node);
Integers split_sizes(const Node& node);
Elements broadcast_lengths(Elements left, Elements right);

struct SlicedAxis {
  std::size_t axis = 0;
  Element start{};
  Element end{};
  int64_t step = 1;

  /// The slice's first index and its count of elements, on an axis of this length.
  std::pair<int64_t, int64_t> within(int64_t length) const;
};
std::vector<SlicedAxis> sliced_axes(const Node& node);

Elements expanded(const Node& node);
/// An attribute that must have `size` entries. If the attribute is absent, every entry is `least`.
Integers window_list(const Node& node, const std::string& name, std::size_t size, int64_t least);
Elements pooled(const Node& node);
Elements transposed_convolution(const Node& node);
Elements resized(const Node& node);

}  // namespace tilelab::internal::model
