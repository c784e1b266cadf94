// What a call of `pad` means, and the parts of the operator that work from that meaning.
#pragma once

#include <tilelab/operator.hpp>
#include <tilelab/pad.hpp>

namespace tilelab {

/// What a call of `pad` means, whichever convention it was written in.
struct Padding {
  Dims before;
  Dims after;
  PadMode mode = PadMode::constant;
  /// The mode reads only what a crop left of an axis.
  bool crops_first = false;
  Bits value = 0;
  /// The distance between neighbouring input elements in the result: 1 more than `interior`.
  Dims spacing{};
  /// The input's shape with its gaps, to which the amounts apply.
  Shape spread{};
};

/// Throws `Error` for amounts that are malformed, or that this input and mode can't take.
Padding read_padding(const Call& call);

/// Sets the expansion, the access and the cuts of a pad whose new elements repeat the input's.
void describe_pattern_fill(const TensorType& input, const Padding& padding, Operation& operation);
/// Sets the expansion and the first input's access, for a constant pad with gaps between the input's elements, or whose
/// constant is a tensor. The cuts follow from the access.
void describe_spaced_fill(const Call& call, const Padding& padding, Operation& operation);

void pad_reference(std::span<const Tensor> inputs, const Padding& padding, Tensor& result);

}  // namespace tilelab
