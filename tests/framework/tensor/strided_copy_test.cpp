// The strided copy against a plain loop.
#include "tensor/strided_copy.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "framework/random_cases.hpp"

namespace tilelab::internal {
namespace {

/// Random bytes that end with the array's first and last elements, so that a sanitizer sees any step outside.
struct StridedArray {
  StridedArray(test::RandomCases& cases, const Shape& shape, int element_size, bool may_repeat)
      : strides(shape), size(element_size) {
    std::vector<int> order(shape.rank());
    std::iota(order.rbegin(), order.rend(), 0);
    if (shape.rank() > 1 && cases.between(0, 2) == 0) std::swap(order[0], order[cases.between(1, shape.rank() - 1)]);
    int64_t stride = cases.one_of({1, 1, 1, 1, 2});
    int64_t elements = 1;
    for (const int axis : order) {
      strides[axis] = stride * cases.one_of({1, 1, 1, 1, -1, may_repeat ? 0 : 1});
      start -= std::min<int64_t>(strides[axis], 0) * (shape[axis] - 1) * size;
      elements += std::abs(strides[axis]) * (shape[axis] - 1);
      stride = stride * shape[axis] + cases.one_of({0, 3});
    }
    bytes.resize(1 + elements * size);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(cases.between(0, 255));
  }

  std::byte* at(const Dims& index) {
    return &bytes[start + size * std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0})];
  }

  Dims strides;
  int size;
  int64_t start = 1;  // unaligned
  std::vector<std::byte> bytes;
};

TEST(StridedCopy, EqualsAPlainLoop) {
  test::RandomCases cases;
  for (int round = 0; round < 3000; ++round) {
    Shape shape;
    for (int64_t axes = cases.between(0, 4); axes > 0; --axes) {
      shape.push_back(cases.between(1, volume(shape) > 100 ? 2 : cases.one_of({4, 40, 40})));
    }
    const auto size = static_cast<int>(cases.one_of({1, 2, 4}));
    StridedArray src(cases, shape, size, true);
    StridedArray dst(cases, shape, size, false);
    StridedArray expected = dst;
    for_each_index(shape, [&](const Dims& index) { std::copy_n(src.at(index), size, expected.at(index)); });
    StridedCopy(shape, dst.strides, src.strides, size)(dst.at({}), src.at({}));
    ASSERT_TRUE(dst.bytes == expected.bytes) << shape << dst.strides << src.strides << size;
  }
}

TEST(StridedCopy, MovesARowOfAnyLengthOverItself) {
  for (int64_t length = 0; length < 300; ++length) {
    std::vector<std::uint8_t> bytes(length + 1);
    std::iota(bytes.begin(), bytes.end(), 0);
    std::vector<std::uint8_t> expected = bytes;
    std::shift_right(expected.begin(), expected.end(), 1);
    std::byte* start = std::as_writable_bytes(std::span(bytes)).data();
    StridedCopy({length}, {1}, {1}, 1)(start + 1, start);
    ASSERT_EQ(bytes, expected);
  }
}

TEST(StridedCopy, AnEmptyShapeCopiesNothing) {
  std::byte dst{1};
  const std::byte src{2};
  StridedCopy({2, 0, 2, 2}, {9, 7, 3, 1}, {1, 3, 7, 9}, 1)(&dst, &src);
  EXPECT_EQ(dst, std::byte{1});
}

}  // namespace
}  // namespace tilelab::internal
