// Fills a tensor of any layout from elements in row-major order.
#include "tensor/tensor_fill.hpp"

#include "support/arithmetic.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

constexpr int64_t max_run_elements = 16384;

/// The largest box of at most `max_run_elements` whose elements are consecutive in row-major order.
Shape run_shape(Shape shape) {
  int64_t room = max_run_elements;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    shape[axis] = std::min(shape[axis], room);
    room /= shape[axis];
  }
  return shape;
}

}  // namespace

Tensor with_marked_slack(const TensorType& type) {
  Tensor tensor(type);
  const std::span<std::byte> bytes = tensor.mutable_bytes();
  if (type.has_slack()) std::fill(bytes.begin(), bytes.end(), std::byte{0xFF});
  return tensor;
}

Tensor filled_from(const TensorType& type, const ElementSource& source) {
  Tensor tensor = with_marked_slack(type);
  const Shape& shape = type.shape();
  if (volume(shape) == 0) return tensor;

  const Shape run = run_shape(shape);
  Shape runs = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) runs[axis] = ceil_div(shape[axis], run[axis]);
  const Storage storage(type);
  std::vector<std::byte> buffer(volume(run) * storage.element_size());
  int64_t first = 0;
  for_each_index(runs, [&](const Dims& position) {
    Box box = Box::whole(shape);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      box.origin[axis] = position[axis] * run[axis];
      box.shape[axis] = std::min(run[axis], shape[axis] - box.origin[axis]);
    }
    source(first, volume(box.shape), buffer.data());
    storage.write(tensor.mutable_bytes().data(), box, buffer.data(), dense_strides(box.shape));
    first += volume(box.shape);
  });
  return tensor;
}

}  // namespace tilelab::internal
