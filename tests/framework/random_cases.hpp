// Random shapes and tensor types for the framework's property tests.
#pragma once

#include <random>
#include <tilelab/tensor_type.hpp>

#include "helpers/dtypes.hpp"

namespace tilelab::test {

/// Seeded inputs for property tests.
class RandomCases {
 public:
  int64_t between(int64_t low, int64_t high) { return low + static_cast<int64_t>(engine_() % (high - low + 1)); }
  int64_t one_of(std::initializer_list<int64_t> values) { return values.begin()[between(0, std::ssize(values) - 1)]; }

  /// Of either layout, and often with slack.
  TensorType type_of(const Shape& shape, DType dtype) {
    const Layout layout = shape.rank() >= 2 && between(0, 1) == 1 ? Layout::tile : Layout::row_major;
    Shape padded = TensorType(shape, dtype, layout).padded_shape();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (between(0, 3) == 0) padded[axis] += layout == Layout::tile && axis >= shape.rank() - 2 ? 32 : between(1, 3);
    }
    return {shape, dtype, layout, padded};
  }

  TensorType type() {
    const int64_t rank = between(0, 4);
    Shape shape;
    for (int axis = 0; axis < rank; ++axis) shape.push_back(between(1, axis < rank - 2 ? 2 : 100));
    return type_of(shape, test::arithmetic_dtypes[between(0, std::ssize(test::arithmetic_dtypes) - 1)]);
  }

  /// Never empty.
  Box box_in(const Shape& bounds) {
    Box box = Box::whole(bounds);
    for (int axis = 0; axis < bounds.rank(); ++axis) {
      if (between(0, 2) == 0) continue;
      box.origin[axis] = between(0, bounds[axis] - 1);
      box.shape[axis] = between(1, bounds[axis] - box.origin[axis]);
    }
    return box;
  }

 private:
  std::mt19937_64 engine_{1};
};

}  // namespace tilelab::test
