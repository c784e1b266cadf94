// Shapes, indices and boxes.
#include <fmt/core.h>

#include <ostream>
#include <tilelab/dims.hpp>
#include <tilelab/error.hpp>

namespace tilelab {
namespace {

// Out of line, so that their callers stay small.
[[noreturn, gnu::cold, gnu::noinline]] void fail_rank(int64_t rank) {
  throw Error("", fmt::format("rank {} is not supported. Use at most {} axes.", rank, max_rank));
}

[[noreturn, gnu::cold, gnu::noinline]] void fail_volume(const Shape& shape) {
  throw Error("",
              fmt::format("the number of elements in {} overflows 64 bits. Use a smaller shape.", to_string(shape)));
}

}  // namespace

Dims::Dims(std::span<const int64_t> values) {
  if (std::ssize(values) > max_rank) fail_rank(std::ssize(values));
  for (const int64_t value : values) values_[rank_++] = value;
}

Dims Dims::filled(int rank, int64_t value) {
  if (rank < 0 || rank > max_rank) fail_rank(rank);
  Dims dims;
  dims.values_.fill(value);  // a fixed length needs no loop
  dims.rank_ = rank;
  return dims;
}

void Dims::push_back(int64_t value) {
  if (rank_ == max_rank) fail_rank(max_rank + 1);
  values_[rank_++] = value;
}

int64_t volume(const Shape& shape) {
  int64_t product = 1;
  bool overflowed = false;
  for (const int64_t extent : shape) {
    if (extent == 0) return 0;
    overflowed |= __builtin_mul_overflow(product, extent, &product);
  }
  if (overflowed) fail_volume(shape);
  return product;
}

Dims dense_strides(const Shape& shape) {
  Dims strides = shape;
  std::uint64_t stride = 1;  // unsigned, since the other axes of an empty shape may overflow
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = static_cast<int64_t>(stride);
    stride *= static_cast<std::uint64_t>(shape[axis]);
  }
  return strides;
}

bool next_index(Dims& index, const Shape& shape) {
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

std::string to_string(const Dims& dims) {
  std::string text = "[";
  for (int axis = 0; axis < dims.rank(); ++axis) text += fmt::format("{}{}", axis > 0 ? ", " : "", dims[axis]);
  return text + "]";
}

std::ostream& operator<<(std::ostream& stream, const Dims& dims) { return stream << to_string(dims); }

bool Box::contains(const Dims& index) const {
  if (index.rank() != rank()) return false;
  for (int axis = 0; axis < rank(); ++axis) {
    if (index[axis] < origin[axis] || index[axis] >= end(axis)) return false;
  }
  return true;
}

bool Box::within(const Shape& bounds) const {
  if (bounds.rank() != rank() || origin.rank() != rank()) return false;
  for (int axis = 0; axis < rank(); ++axis) {
    // Avoids end(), which may overflow for a box that a user wrote.
    if (origin[axis] < 0 || shape[axis] < 0 || shape[axis] > bounds[axis] - origin[axis]) return false;
  }
  return true;
}

std::string to_string(const Box& box) {
  std::string text = "[";
  for (int axis = 0; axis < box.rank(); ++axis) {
    text += fmt::format("{}{}:{}", axis > 0 ? ", " : "", box.origin[axis], box.end(axis));
  }
  return text + "]";
}

}  // namespace tilelab
