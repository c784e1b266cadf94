// The plain loops that references are written with. Nothing here is used to expand a tile.
#pragma once

#include <cstring>
#include <optional>
#include <tilelab/tensor.hpp>
#include <vector>

namespace tilelab {

/// Visits each index of `shape` in row-major order, with the sum over its axes of `offset_on(axis, index[axis])`.
/// The sum is `nullopt` if any of its terms is.
template <typename OffsetOn, typename Visit>
void for_each_offset(const Shape& shape, const OffsetOn& offset_on, const Visit& visit) {
  using Offset = std::optional<int64_t>;
  const auto plus = [](Offset left, Offset right) { return left && right ? Offset(*left + *right) : std::nullopt; };
  const int last = shape.rank() - 1;
  if (last < 0) return visit(Offset(0));
  for_each_index(shape.with(last, 1), [&](const Dims& index) {
    Offset row = 0;
    for (int axis = 0; axis < last; ++axis) row = plus(row, offset_on(axis, index[axis]));
    for (int64_t column = 0; column < shape[last]; ++column) visit(plus(row, offset_on(last, column)));
  });
}

/// Gives each element of `result` the input's element at its offset (see `for_each_offset`), or else `fill`.
template <typename OffsetOn>
void gather(const Tensor& input, const OffsetOn& offset_on, Bits fill, Tensor& result) {
  const int size = size_of(input.dtype());
  const std::byte* in = input.bytes().data();
  std::byte* out = result.mutable_bytes().data();
  for_each_offset(result.shape(), offset_on, [&](std::optional<int64_t> offset) {
    std::memcpy(out, offset ? static_cast<const void*>(in + *offset * size) : &fill, size);
    out += size;
  });
}

/// An `offset_on` that maps the indices of `shape` into a row-major `input`, by NumPy's broadcasting.
inline auto broadcast_offsets(const Shape& input, const Shape& shape) {
  return [input, strides = dense_strides(input), missing = shape.rank() - input.rank()](int axis, int64_t index) {
    return axis < missing || input[axis - missing] == 1 ? 0 : index * strides[axis - missing];
  };
}

inline Tensor broadcast(const Tensor& input, const Shape& shape) {
  if (input.shape() == shape) return input;
  Tensor result(TensorType(shape, input.dtype()));
  gather(input, broadcast_offsets(input.shape(), shape), 0, result);
  return result;
}

inline Tensor one_element(Bits bits, DType dtype) {
  Tensor tensor(TensorType({}, dtype));
  tensor.set_bits({}, bits);
  return tensor;
}

/// Reads a row-major tensor's elements in order, as floats or as integers.
template <typename Number>
class ElementReader {
 public:
  explicit ElementReader(Tensor tensor) : tensor_(std::move(tensor)), unread_(tensor_.bytes()) {}

  Number next() {
    if (next_ == numbers_.size()) refill();
    return numbers_[next_++];
  }

 private:
  void refill() {
    const std::size_t size = size_of(tensor_.dtype());
    numbers_.resize(std::min<std::size_t>(1024, unread_.size() / size));
    widen(tensor_.dtype(), unread_.data(), numbers_);
    unread_ = unread_.subspan(numbers_.size() * size);
    next_ = 0;
  }

  Tensor tensor_;
  std::span<const std::byte> unread_;
  std::vector<Number> numbers_;
  std::size_t next_ = 0;
};

/// Fills `result` in row-major order with what `next()` returns, rounded or wrapped to its dtype.
template <typename Number, typename Next>
void generate(Tensor& result, const Next& next) {
  const std::size_t size = size_of(result.dtype());
  std::vector<Number> numbers;
  for (std::span left = result.mutable_bytes(); !left.empty(); left = left.subspan(numbers.size() * size)) {
    numbers.resize(std::min<std::size_t>(1024, left.size() / size));
    for (Number& number : numbers) number = static_cast<Number>(next());
    narrow(result.dtype(), numbers, left.data());
  }
}

}  // namespace tilelab
