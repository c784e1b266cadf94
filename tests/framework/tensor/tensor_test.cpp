// Shapes, tensor types and tensors.
#include <gmock/gmock.h>

#include <set>
#include <tilelab/tensor.hpp>

#include "framework/random_cases.hpp"
#include "helpers/support.hpp"

namespace tilelab {
namespace {

using test::message_of;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Dims, CountsAndChecksElements) {
  EXPECT_EQ(volume({}), 1);
  EXPECT_EQ(volume({INT64_MAX, 4, 0}), 0);
  EXPECT_EQ(dense_strides({2, 3, 4}), Dims({12, 4, 1}));
  EXPECT_THAT(message_of([] { volume({INT64_MAX, 4}); }), HasSubstr("overflows"));
  EXPECT_THAT(message_of([] { Dims::filled(8, 1).push_back(1); }), AllOf(HasSubstr("rank 9"), HasSubstr("8 axes")));
  EXPECT_EQ(to_string(Box{{0, 32}, {16, 8}}), "[0:16, 32:40]");
  EXPECT_TRUE((Box{{1}, {3}}.within({4})));
  EXPECT_FALSE((Box{{INT64_MAX}, {2}}.within({4})));
}

TEST(TensorType, RoundsTileLayoutUpToBlocks) {
  const TensorType type({1, 128, 10, 32}, DType::bf16, Layout::tile);
  EXPECT_EQ(to_string(type), "bf16 [1, 128, 10[32], 32] tile");
  EXPECT_EQ(type.bytes(), 128 * 32 * 32 * 2);
  EXPECT_EQ(to_string(type.result({33, 1}, Shape{40, 1})), "bf16 [33[64], 1[32]] tile");
  EXPECT_EQ(to_string(type.result({5})), "bf16 [5]");
}

TEST(TensorType, RefusesPartsThatDisagree) {
  const auto refusal = [](Shape shape, Layout layout, std::optional<Shape> padded = {}) {
    return message_of([&] { return TensorType(shape, DType::fp32, layout, padded); });
  };
  EXPECT_THAT(refusal({2, -3}, Layout::row_major), AllOf(HasSubstr("shape: "), HasSubstr("-3")));
  EXPECT_THAT(refusal({0, int64_t{1} << 61}, Layout::row_major), HasSubstr("2^62"));
  EXPECT_THAT(refusal({1, INT64_MAX}, Layout::tile), HasSubstr("2^62"));
  EXPECT_THAT(refusal({5}, Layout::tile), HasSubstr("layout: tile layout needs rank 2"));
  EXPECT_THAT(refusal({5}, Layout::row_major, Shape{5, 1}), HasSubstr("padded_shape: [5, 1] has rank 2"));
  EXPECT_THAT(refusal({5}, Layout::row_major, Shape{4}), HasSubstr("is 4, less than the shape's 5"));
  EXPECT_THAT(refusal({5, 5}, Layout::tile, Shape{32, 48}), AllOf(HasSubstr("48"), HasSubstr("multiple of 32")));
}

TEST(Tensor, StartsZeroedAndAligned) {
  for (const int64_t size : {0, 100, (1 << 20) + 1}) {
    const Tensor tensor(TensorType({size}, DType::uint8));
    EXPECT_EQ(std::ranges::count(tensor.bytes(), std::byte{0}), size);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(tensor.bytes().data()) % 64, 0U);
  }
  EXPECT_THAT(message_of([] { return Tensor(TensorType({int64_t{1} << 60}, DType::uint8)); }),
              AllOf(HasSubstr("memory"), HasSubstr("1,152,921,504,606,846,976 bytes")));
}

TEST(Tensor, SharesStorageUntilItIsChanged) {
  const Tensor original = Tensor::arange(TensorType({2, 2}, DType::int8));
  Tensor copy = original.logical().padded().stored_as(original.type());
  EXPECT_EQ(copy.bytes().data(), original.bytes().data());
  copy.set({1, 0}, -7);
  EXPECT_THAT(copy.values(), ElementsAre(0, 1, -7, 3));
  EXPECT_THAT(original.values(), ElementsAre(0, 1, 2, 3));
}

TEST(Tensor, ArangeCountsInRowMajorOrder) {
  for (const Shape& shape : {Shape{3, 70, 150}, Shape{2, 20000}, Shape{4, 0}}) {
    const Tensor tensor = Tensor::arange(TensorType(shape, DType::uint8, Layout::tile));
    Bits next = 0;
    for_each_index(shape, [&](const Dims& index) { ASSERT_EQ(tensor.bits(index), next++ % 256); });
  }
}

TEST(Tensor, HoldsTheSameElementsInAnyStorage) {
  test::RandomCases cases;
  for (int round = 0; round < 60; ++round) {
    const TensorType type = cases.type();
    SCOPED_TRACE(to_string(type));
    const Tensor dense = Tensor::random(TensorType(type.shape(), type.dtype()), round);
    const Tensor tensor = Tensor::random(type, round);
    const Tensor padded = tensor.padded();
    const Bits all_set = (Bits{1} << 8 * size_of(type.dtype())) - 1;
    for_each_index(type.padded_shape(), [&](const Dims& index) {
      ASSERT_EQ(tensor.bits(index), Box::whole(type.shape()).contains(index) ? dense.bits(index) : all_set);
      ASSERT_EQ(padded.bits(index), tensor.bits(index));
    });
    EXPECT_TRUE(std::ranges::equal(padded.stored_as(type).bytes(), tensor.bytes()));
    EXPECT_EQ(tensor.stored_as(cases.type_of(type.shape(), type.dtype())).values(), dense.values());
  }
}

TEST(Tensor, RandomNumbersSpanTheirRange) {
  const TensorType floats({20000}, DType::bf16);
  const auto [least, most] = std::ranges::minmax(Tensor::random(floats).values());
  EXPECT_EQ(least, -1);
  EXPECT_EQ(most, 1 - 0x1p-8);
  EXPECT_NE(Tensor::random(floats, 1).values(), Tensor::random(floats, 2).values());
  const std::vector<double> whole = Tensor::uniform(floats.with_dtype(DType::int8), -1.5, 2).values();
  EXPECT_THAT(std::set(whole.begin(), whole.end()), ElementsAre(-1, 0, 1, 2));
}

TEST(Tensor, RefusesWhatDoesNotFit) {
  const TensorType type({2}, DType::int8);
  EXPECT_THAT(message_of([&] { Tensor::uniform(type, 0, 300); }), HasSubstr("300 doesn't fit int8"));
  EXPECT_THAT(message_of([&] { Tensor::uniform(type, 3, 1); }), HasSubstr("3 to 1 is not a range"));
  EXPECT_THAT(message_of([&] { Tensor::uniform(type, 0.2, 0.8); }), HasSubstr("no whole number"));
  EXPECT_THAT(message_of([&] { Tensor::from_values(type, {1, 2, 3}); }), HasSubstr("needs 2 values, but 3"));
  EXPECT_THAT(message_of([&] { Tensor(type).at({2}); }), HasSubstr("[2] is outside"));
  EXPECT_THAT(message_of([&] { Tensor(type).viewed_as(type.with_dtype(DType::int16)); }), HasSubstr("needs 4 bytes"));
  EXPECT_THAT(message_of([&] { Tensor(type).stored_as(type.result({3})); }), HasSubstr("expected int8 [3]"));
}

}  // namespace
}  // namespace tilelab
