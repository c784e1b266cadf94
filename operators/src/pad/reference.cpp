// The definition of `pad`, element by element.
#include "pad/padding.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

/// The input index that a position outside the input reads on one axis, or -1 for the constant.
int64_t source_outside(int64_t position, int64_t size, const Padding& padding, int axis) {
  const int64_t low = padding.crops_first ? std::max<int64_t>(0, -padding.before[axis]) : 0;
  const int64_t high = (padding.crops_first ? std::min(size, size + padding.after[axis]) : size) - 1;
  // Count how far the position is beyond the nearer end, and walk that far back and forth from there.
  const int64_t beyond = position < low ? low - position : position - high;
  const auto from_end = [&](bool nearer, int64_t steps) {
    return (position < low) == nearer ? low + steps : high - steps;
  };
  const int64_t count = high - low + 1;
  switch (padding.mode) {
    case PadMode::constant:
      return -1;
    case PadMode::replicate:
      return from_end(true, 0);
    case PadMode::circular:
      return from_end(false, (beyond - 1) % count);
    case PadMode::symmetric:
      return from_end((beyond - 1) / count % 2 == 0, (beyond - 1) % count);
    case PadMode::reflect:
      return count == 1 ? low : from_end(beyond / (count - 1) % 2 == 0, beyond % (count - 1));
  }
  throw InternalError("a pad has no mode");
}

}  // namespace

void pad_reference(std::span<const Tensor> inputs, const Padding& padding, Tensor& result) {
  const Tensor& input = inputs[0];
  const Shape& shape = input.shape();
  const Dims strides = dense_strides(shape);
  const auto offset_on = [&](int axis, int64_t index) {
    const int64_t size = padding.spread[axis];
    const int64_t position = index - padding.before[axis];
    const int64_t source = position >= 0 && position < size ? position : source_outside(position, size, padding, axis);
    const int64_t spacing = padding.spacing[axis];
    if (source < 0 || (spacing > 1 && source % spacing != 0)) return std::optional<int64_t>();
    return std::optional((spacing > 1 ? source / spacing : source) * strides[axis]);
  };
  gather(input, offset_on, inputs.size() > 1 ? inputs[1].bits(Box::whole(inputs[1].shape()).origin) : padding.value,
         result);
}

}  // namespace tilelab
