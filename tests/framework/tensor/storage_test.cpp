// How a box of a tensor maps to bursts of memory, in both layouts.
#include "tensor/storage.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <map>
#include <tilelab/micro_op.hpp>

#include "framework/random_cases.hpp"

namespace tilelab::internal {
namespace {

int64_t plain_address(const TensorType& type, const Dims& index) {
  const Shape& padded = type.padded_shape();
  const int linear_axes = type.rank() - (type.layout() == Layout::tile ? 2 : 0);
  int64_t element = 0;
  for (int axis = 0; axis < linear_axes; ++axis) element = element * padded[axis] + index[axis];
  for (int axis = linear_axes; axis < type.rank(); ++axis) element = element * (padded[axis] / 32) + index[axis] / 32;
  for (int axis = linear_axes; axis < type.rank(); ++axis) element = element * 32 + index[axis] % 32;
  return element * size_of(type.dtype());
}

/// In the row-major order of `box`.
std::vector<int64_t> plain_addresses(const TensorType& type, const Box& box) {
  std::vector<int64_t> addresses;
  for_each_index(box.shape, [&](Dims index) {
    for (int axis = 0; axis < box.rank(); ++axis) index[axis] += box.origin[axis];
    addresses.push_back(plain_address(type, index));
  });
  return addresses;
}

TEST(Storage, BurstsAreTheRunsThatAreContiguousInBothMemories) {
  test::RandomCases cases;
  for (int round = 0; round < 500; ++round) {
    const TensorType type = cases.type();
    const Box box = cases.box_in(type.padded_shape());
    if (box.empty() || box.rank() == 0) continue;
    SCOPED_TRACE(to_string(type) + to_string(box));
    const Storage storage(type);
    const int last = box.rank() - 1;
    const int size = size_of(type.dtype());
    const View view =
        View::dense(0, type.dtype(), box.shape.with(last, box.shape[last] + round % 2)).slice(Box::whole(box.shape));
    int64_t runs = 0;
    std::pair<int64_t, int64_t> next{-1, -1};
    for_each_index(box.shape, [&](Dims index) {
      const int64_t in_ub = view.offset_of(index) * size;
      for (int axis = 0; axis <= last; ++axis) index[axis] += box.origin[axis];
      // One band's last row may happen to adjoin the next band's first, but a transfer's strides can't join them.
      const bool starts_block = type.layout() == Layout::tile && type.padded_shape()[last] > 32 &&
                                index[last] % 32 == 0 && index[last - 1] % 32 == 0;
      if (starts_block || next != std::pair(storage.address(index), in_ub)) ++runs;
      next = {storage.address(index) + size, in_ub + size};
    });
    const Bursts bursts = storage.bursts(box, view.strides);
    ASSERT_EQ(bursts.count, runs);
    ASSERT_EQ(bursts.length, volume(box.shape) * size / runs);
  }
}

TEST(Storage, PhaseRepeatsWithTheBlocks) {
  const Storage tiled(TensorType({128, 128}, DType::bf16, Layout::tile));
  EXPECT_EQ(tiled.phase({3, 5}), tiled.phase({35, 69}));
  EXPECT_NE(tiled.phase({3, 5}), tiled.phase({5, 3}));
  EXPECT_EQ(Storage(TensorType({128, 128}, DType::bf16)).phase({3, 5}), 0);
}

TEST(Storage, ReadsAndWritesExactlyTheBox) {
  test::RandomCases cases;
  for (int round = 0; round < 100; ++round) {
    const TensorType type = cases.type();
    const Box box = cases.box_in(type.padded_shape());
    const int size = size_of(type.dtype());
    std::vector<std::byte> array;
    std::vector<std::byte> expected(type.bytes());
    for (const int64_t address : plain_addresses(type, box)) {
      for (int byte = 0; byte < size; ++byte) {
        expected[address + byte] = array.emplace_back(static_cast<std::byte>(cases.between(1, 255)));
      }
    }
    std::vector<std::byte> stored(type.bytes());
    Storage(type).write(stored.data(), box, array.data(), dense_strides(box.shape));
    ASSERT_TRUE(stored == expected) << to_string(type) << to_string(box);
    std::vector<std::byte> read(array.size());
    Storage(type).read(stored.data(), box, read.data(), dense_strides(box.shape));
    ASSERT_TRUE(read == array) << to_string(type) << to_string(box);
  }
}

TEST(Storage, SameOrderHoldsForTheUsualReshapes) {
  const auto tiled = [](const Shape& shape) { return TensorType(shape, DType::bf16, Layout::tile); };
  const TensorType trailing_slack({1, 6, 4}, DType::bf16, Layout::row_major, Shape{1, 8, 4});
  EXPECT_TRUE(same_storage_order(trailing_slack, TensorType({24}, DType::bf16)));
  EXPECT_FALSE(same_storage_order(TensorType({24}, DType::bf16), trailing_slack));
  EXPECT_TRUE(same_storage_order(tiled({2, 3, 10, 50}), tiled({6, 10, 50})));
  EXPECT_TRUE(same_storage_order(tiled({3, 64, 50}), tiled({2, 96, 50})));
  EXPECT_FALSE(same_storage_order(tiled({32, 128}), tiled({64, 64})));
}

TEST(Storage, SameOrderIsNeverWronglyTrue) {
  test::RandomCases cases;
  const auto regrouped = [&](const Shape& factors) {
    Shape shape = {1};
    for (const int64_t factor : factors) {
      shape[shape.rank() - 1] *= factor;
      if (cases.between(0, 1) == 0) shape.push_back(1);
    }
    return cases.type_of(shape, DType::int8);
  };
  int same = 0;
  for (int round = 0; round < 2000; ++round) {
    const Shape factors = {cases.between(1, 3), cases.one_of({1, 5, 16, 32}), 2, cases.one_of({3, 16, 32, 40})};
    const TensorType from = regrouped(factors);
    const TensorType to = regrouped(factors);
    if (!same_storage_order(from, to)) continue;
    ++same;
    ASSERT_LE(to.bytes(), from.bytes());
    ASSERT_TRUE(plain_addresses(from, Box::whole(from.shape())) == plain_addresses(to, Box::whole(to.shape())))
        << to_string(from) << " and " << to_string(to);
  }
  EXPECT_GT(same, 50);
}

}  // namespace
}  // namespace tilelab::internal
