// Checks a tensor's shape, layout and slack against each other.
#include <fmt/core.h>

#include <tilelab/error.hpp>
#include <tilelab/tensor_type.hpp>

#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "tensor/storage.hpp"

namespace tilelab {
namespace {

constexpr int64_t max_tensor_bytes = int64_t{1} << 62;

/// An empty axis counts as 1, so that the strides of an empty tensor can't overflow either.
void check_extents(const char* key, const Shape& shape, DType dtype) {
  int64_t bytes = size_of(dtype);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] < 0) throw Error(key, fmt::format("axis {} has the extent {}. Use 0 or more.", axis, shape[axis]));
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(shape[axis], 1), &bytes) || bytes > max_tensor_bytes) {
      throw Error(key, fmt::format("{} {} is too large for any memory: the limit is 2^62 bytes. Use a smaller shape.",
                                   to_string(dtype), to_string(shape)));
    }
  }
}

/// What the storage's extent on `axis` must be a multiple of.
int64_t storage_step(Layout layout, int rank, int axis) {
  return layout == Layout::tile && axis >= rank - 2 ? internal::layout_block : 1;
}

Shape least_storage(Shape shape, Layout layout) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    shape[axis] = internal::round_up(shape[axis], storage_step(layout, shape.rank(), axis));
  }
  return shape;
}

void check_padded_shape(const Shape& padded, const Shape& shape, Layout layout) {
  if (padded.rank() != shape.rank()) {
    throw Error("padded_shape", fmt::format("{} has rank {}, but the shape {} has rank {}. Give one extent per axis.",
                                            to_string(padded), padded.rank(), to_string(shape), shape.rank()));
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (padded[axis] < shape[axis]) {
      throw Error("padded_shape", fmt::format("axis {0} is {1}, less than the shape's {2}. Use at least {2}.", axis,
                                              padded[axis], shape[axis]));
    }
    if (const int64_t step = storage_step(layout, shape.rank(), axis); padded[axis] % step != 0) {
      throw Error("padded_shape",
                  fmt::format("axis {} is {}, but tile layout needs a multiple of {} on the last two axes.", axis,
                              padded[axis], step));
    }
  }
}

}  // namespace

std::string_view to_string(Layout layout) { return layout == Layout::tile ? "tile" : "row_major"; }

Layout parse_layout(std::string_view text) {
  const std::string name = internal::lower_case(internal::trimmed(text));
  if (name == "row_major" || name == "row-major" || name == "row_major_layout") return Layout::row_major;
  if (name == "tile" || name == "tile_layout") return Layout::tile;
  throw Error("", internal::unknown("layout", text, {"row_major", "tile"}));
}

TensorType::TensorType(const Shape& shape, DType dtype, Layout layout, const std::optional<Shape>& padded_shape)
    : shape_(shape), dtype_(dtype), layout_(layout) {
  check_extents("shape", shape, dtype);
  if (layout == Layout::tile && rank() < 2) {
    throw Error("layout", fmt::format("tile layout needs rank 2 or more, but the shape {} has rank {}. Use row_major.",
                                      to_string(shape), rank()));
  }
  if (padded_shape) check_padded_shape(*padded_shape, shape, layout);
  padded_shape_ = padded_shape ? *padded_shape : least_storage(shape, layout);
  check_extents(padded_shape ? "padded_shape" : "shape", padded_shape_, dtype);
}

TensorType TensorType::result(const Shape& shape, const std::optional<Shape>& row_major_storage) const {
  if (layout_ == Layout::tile && shape.rank() >= 2) return {shape, dtype_, Layout::tile};
  return {shape, dtype_, Layout::row_major, row_major_storage};
}

std::string to_string(const TensorType& type) {
  std::vector<std::string> axes;
  for (int axis = 0; axis < type.rank(); ++axis) {
    const int64_t extent = type.shape()[axis];
    const int64_t stored = type.padded_shape()[axis];
    axes.push_back(stored == extent ? std::to_string(extent) : fmt::format("{}[{}]", extent, stored));
  }
  return fmt::format("{} [{}]{}", to_string(type.dtype()), internal::joined(axes),
                     type.layout() == Layout::tile ? " tile" : "");
}

}  // namespace tilelab
