// The vector unit's SIMD routines against plain loops.
#include "execution/vector/vector_op.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <vector>

#include "helpers/dtypes.hpp"
#include "simulator/execution/vector_op_oracle.hpp"
#include "tensor/dtypes.hpp"

namespace tilelab::internal::vector_op_test {
namespace {

/// Around the lengths at which the vector unit changes its path.
std::vector<Shape> shapes() {
  return {{},
          {1},
          {15},
          {16},
          {17},
          {31},
          {33},
          {1031},
          {3, 1},
          {40, 1},
          {5, 7},
          {3, 32},
          {4, 45},
          {151, 7},
          {37, 19},
          {2, 3, 21},
          {9, 2, 2},
          {3, 18, 1},
          {2, 2, 1, 2, 3, 1, 2, 17}};
}

std::vector<Opcode> opcodes(Form form, DType dtype) {
  std::vector<Opcode> found;
  for (const OpcodeInfo& entry : all_opcodes()) {
    if (entry.form == form && (is_float(dtype) || !entry.floats_only)) found.push_back(entry.opcode);
  }
  return found;
}

/// Calls `body` with each instruction set of the host in force.
template <typename Body>
void for_each_target(const Body& body) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

std::string describe(const View& view) {
  return std::string(to_string(view.dtype)) + " " + to_string(view.shape) + " by " + to_string(view.strides);
}

/// Compares all of the destination's buffer, gaps included. A null `a` means in place.
void expect_result(const MicroOp& op, const Array& before, const Array& expected, Array* a, Array* b = nullptr,
                   Array* c = nullptr) {
  validate(op);
  for_each_target([&] {
    Array dst = before;
    const VectorOp planned(op);
    planned(dst.origin(), a != nullptr ? a->origin() : dst.origin(), b != nullptr ? b->origin() : nullptr,
            c != nullptr ? c->origin() : nullptr);
    const auto at = std::ranges::mismatch(dst.bytes, expected.bytes).in1 - dst.bytes.begin();
    EXPECT_EQ(at, std::ssize(dst.bytes)) << to_string(op.opcode) << " of " << describe(op.a) << " to "
                                         << describe(op.dst);
  });
}

void expect_cast(Array a, const Array& dst) {
  Array expected = dst;
  expected.fill([&](const Dims& index) { return cast(a.get(index), a.view.dtype, dst.view.dtype); });
  expect_result({.opcode = Opcode::CAST, .dst = dst.view, .a = a.view}, dst, expected, &a);
}

/// Runs the micro-op both into `dst` and in place, if `a` repeats no element.
void expect_arithmetic(Opcode opcode, const Array& dst, Array a, Array* b = nullptr, std::optional<Bits> number = {}) {
  const DType dtype = a.view.dtype;
  const auto element = [&](const Dims& index) {
    if (b != nullptr) return arithmetic(opcode, dtype, a.get(index), dtype, b->get(index), dtype);
    return arithmetic(opcode, dtype, a.get(index), dtype, number.value_or(0), arithmetic_dtype(dtype));
  };
  MicroOp op{.opcode = opcode, .dst = dst.view, .a = a.view, .b = b != nullptr ? b->view : View{}, .number = number};
  expect_result(op, dst, Array(dst).fill(element), &a, b);
  op.dst = a.view;
  if (std::ranges::count(a.view.strides, 0) == 0) expect_result(op, a, Array(a).fill(element), nullptr, b);
}

Array every_halfword(DType dtype) {
  return Array(dtype, {65536}).fill([](const Dims& index) { return static_cast<Bits>(index[0]); });
}

template <typename Body>
void for_each_dtype_and_shape(const Body& body) {
  for (const DType dtype : test::arithmetic_dtypes) {
    for (const Shape& shape : shapes()) body(dtype, shape);
  }
}

TEST(VectorOp, UnaryOpsMatchAPlainLoop) {
  Random random(1);
  for_each_dtype_and_shape([&](DType dtype, const Shape& shape) {
    for (const Opcode opcode : opcodes(Form::unary, dtype)) {
      const Array dst = any_array(dtype, shape, Role::destination, random);
      expect_arithmetic(opcode, dst, any_array(dtype, shape, Role::source, random));
    }
  });
}

TEST(VectorOp, BinaryOpsMatchAPlainLoop) {
  Random random(2);
  for_each_dtype_and_shape([&](DType dtype, const Shape& shape) {
    for (const Opcode opcode : opcodes(Form::binary, dtype)) {
      const Array dst = any_array(dtype, shape, Role::destination, random);
      const Array a = any_array(dtype, shape, Role::source, random);
      Array b = any_array(dtype, shape, Role::source, random);
      expect_arithmetic(opcode, dst, a, &b);
      expect_arithmetic(opcode, dst, a, nullptr, any_element(arithmetic_dtype(dtype), random));
    }
  });
}

TEST(VectorOp, EitherOperandMayRepeatAlongTheRow) {
  Random random(3);
  const Shape shape{30, 37};
  for (const DType dtype : test::arithmetic_dtypes) {
    const auto element = [&](const Dims&) { return any_element(dtype, random); };
    Array dense = Array(dtype, shape).fill(element);
    Array repeated = Array(dtype, shape, {1, 0}).fill(element);
    for (const Opcode opcode : opcodes(Form::binary, dtype)) {
      expect_arithmetic(opcode, dense, dense, &repeated);
      expect_arithmetic(opcode, dense, repeated, &dense);
    }
  }
}

void expect_comparison(Opcode opcode, const Array& dst, Array a, Array* b, Bits number = 0) {
  const DType dtype = a.view.dtype;
  const auto element = [&](const Dims& index) {
    const Bits left = a.get(index);
    const Bits right = b != nullptr ? b->get(index) : number;
    if (dtype == DType::int64) return comparison(opcode, static_cast<int64_t>(left), static_cast<int64_t>(right));
    return comparison(opcode, to_number(left, dtype), to_number(right, b != nullptr ? dtype : arithmetic_dtype(dtype)));
  };
  MicroOp op{.opcode = opcode, .dst = dst.view, .a = a.view, .b = b != nullptr ? b->view : View{}};
  if (b == nullptr) op.number = number;
  expect_result(op, dst, Array(dst).fill(element), &a, b);
}

TEST(VectorOp, ComparisonsMatchAPlainLoop) {
  Random random(8);
  for (const DType dtype : all_dtypes) {
    for (const Shape& shape : shapes()) {
      const Array dst = any_array(DType::boolean, shape, Role::destination, random);
      const Array a = any_array(dtype, shape, Role::source, random);
      Array b = any_array(dtype, shape, Role::source, random);
      // Ties and near ties are rare by chance.
      b.fill([&](const Dims& at) {
        const Bits last_bit = random() % 2;
        return random() % 2 == 0 ? b.get(at) : a.get(at) ^ last_bit;
      });
      for (const Opcode opcode : opcodes(Form::compare, dtype)) {
        expect_comparison(opcode, dst, a, &b);
        expect_comparison(opcode, dst, a, nullptr, any_wide_element(arithmetic_dtype(dtype), random));
      }
    }
  }
}

TEST(VectorOp, WhereKeepsTheBitsOfTheChosenOperand) {
  Random random(9);
  for (const DType dtype : all_dtypes) {
    for (const Shape& shape : shapes()) {
      const Array dst = any_array(dtype, shape, Role::destination, random);
      Array a = any_array(dtype, shape, Role::source, random);
      Array b = any_array(dtype, shape, Role::source, random);
      Array c = any_array(DType::boolean, shape, Role::source, random);
      const auto chosen = [&](const Dims& at) { return (c.get(at) != 0 ? a : b).get(at); };
      expect_result({.opcode = Opcode::WHERE, .dst = dst.view, .a = a.view, .b = b.view, .c = c.view}, dst,
                    Array(dst).fill(chosen), &a, &b, &c);
    }
  }
}

TEST(VectorOp, SaturatingCastsClampToTheTarget) {
  Random random(10);
  for (const DType from : all_dtypes) {
    for (const DType to : all_dtypes) {
      if (is_float(from) || is_float(to) || to == DType::boolean) continue;
      Array a = any_array(from, {4, 45}, Role::source, random);
      const Array dst = any_array(to, {4, 45}, Role::destination, random);
      const auto clamped = [&](const Dims& at) {
        const int64_t value = from == DType::int64 ? static_cast<int64_t>(a.get(at)) : as_integer(a.get(at), from);
        return static_cast<Bits>(std::clamp(value, lowest(to), highest(to)));
      };
      expect_result({.opcode = Opcode::CAST, .dst = dst.view, .a = a.view, .saturate = true}, dst,
                    Array(dst).fill(clamped), &a);
    }
  }
}

TEST(VectorOp, CastsBetweenAllDtypesMatchAPlainLoop) {
  Random random(4);
  for_each_dtype_and_shape([&](DType from, const Shape& shape) {
    const Array a = any_array(from, shape, Role::source, random);
    for (const DType to : test::arithmetic_dtypes) expect_cast(a, any_array(to, shape, Role::destination, random));
  });
}

TEST(VectorOp, EverySixteenBitFloatWidensAndRoundsExactly) {
  for (const DType dtype : {DType::fp16, DType::bf16}) {
    const Array all = every_halfword(dtype);
    expect_cast(all, Array(DType::fp32, all.view.shape));
    for (const Opcode opcode : {Opcode::RELU, Opcode::FLOOR, Opcode::CEIL, Opcode::ROUND})
      expect_arithmetic(opcode, all, all);
    expect_arithmetic(Opcode::MUL, all, all, nullptr, std::bit_cast<std::uint32_t>(1.5F));
    expect_arithmetic(Opcode::MAXIMUM, all, all, nullptr, 0xFF800001);  // a NaN only by its last bit
  }
}

TEST(VectorOp, NarrowingBreaksTiesToEven) {
  for (const DType dtype : {DType::fp16, DType::bf16}) {
    Array around_ties(DType::fp32, {65535, 3});
    around_ties.fill([&](const Dims& index) {
      const auto below = static_cast<Bits>(index[0]);
      const double tie = (to_number(below, dtype) + to_number(below + 1, dtype)) / 2;
      return static_cast<Bits>(std::bit_cast<std::uint32_t>(static_cast<float>(tie)) + index[1] - 1);
    });
    expect_cast(around_ties, Array(dtype, around_ties.view.shape));
  }
}

TEST(VectorOp, ExpIsTheRoundedExpOfADouble) {
  Random random(5);
  std::uniform_real_distribution<float> range(-105, 90);
  Array a(DType::fp32, {100000});
  a.fill([&](const Dims& index) {
    return std::bit_cast<std::uint32_t>(std::ldexp(range(random), -static_cast<int>(index[0] % 4 * 7)));
  });
  expect_arithmetic(Opcode::EXP, a, a);
}

Opcode step_of(Opcode reduction) {
  if (reduction == Opcode::ROW_SUM || reduction == Opcode::COL_SUM) return Opcode::ADD;
  return reduction == Opcode::ROW_MAX || reduction == Opcode::COL_MAX ? Opcode::MAXIMUM : Opcode::MINIMUM;
}

void expect_reduction(Opcode opcode, Array a, const Array& dst) {
  Shape terms = a.view.shape;
  for (int axis = 0; axis < terms.rank(); ++axis) terms[axis] /= dst.view.shape[axis];
  const DType from = a.view.dtype;
  const DType to = dst.view.dtype;
  const auto fold = [&](const Dims& result) {
    std::optional<Bits> total;
    for_each_index(terms, [&](Dims index) {
      for (int axis = 0; axis < index.rank(); ++axis) index[axis] += result[axis];
      total = total ? arithmetic(step_of(opcode), to, *total, to, a.get(index), from) : cast(a.get(index), from, to);
    });
    return total.value_or(0);
  };
  expect_result({.opcode = opcode, .dst = dst.view, .a = a.view}, dst, Array(dst).fill(fold), &a);
}

Shape any_reduced_shape(Form form, Shape shape, Random& random) {
  if (form == Form::row_reduce) return shape.with(shape.rank() - 1, 1);
  for (int axis = 0; axis < shape.rank() - 1; ++axis) {
    if (random() % 3 != 0) shape[axis] = 1;
  }
  return shape;
}

TEST(VectorOp, ReductionsMatchAPlainLoop) {
  Random random(6);
  for_each_dtype_and_shape([&](DType dtype, const Shape& shape) {
    if (shape.rank() == 0) return;
    for (const Form form : {Form::row_reduce, Form::column_reduce}) {
      for (const Opcode opcode : opcodes(form, dtype)) {
        Array a = any_array(dtype, shape, Role::source, random);
        if (is_float(dtype)) a.fill([&](const Dims&) { return small_integer(dtype, random); });
        const Shape reduced = any_reduced_shape(form, shape, random);
        expect_reduction(opcode, a, any_array(arithmetic_dtype(dtype), reduced, Role::destination, random));
      }
    }
  });
}

TEST(VectorOp, ReductionsPropagateNanAndInfinityFromAnyPosition) {
  for (const DType dtype : {DType::fp32, DType::fp16, DType::bf16}) {
    for (const Bits special : {0xFFC00000U, 0x7F800000U, 0xFF800000U}) {
      for (const int64_t side : {5, 37}) {
        Array a(dtype, {side, side});
        a.fill([&](const Dims& at) { return cast(at[0] == at[1] ? special : 0xBF800000, DType::fp32, dtype); });
        for (const Opcode row : opcodes(Form::row_reduce, dtype)) expect_reduction(row, a, {DType::fp32, {side, 1}});
        for (const Opcode col : opcodes(Form::column_reduce, dtype)) expect_reduction(col, a, {DType::fp32, {1, side}});
      }
    }
  }
}

/// Tries every `stride`th float from 2^-30 to 128, of either sign, on the targets that have the quick way. Each fills
/// its own vectors, since one doubtful lane sends its neighbours the slow way too.
void expect_rounded_exponentials(std::uint32_t stride) {
  constexpr int64_t count = 4096;
  std::vector<float> numbers(count);
  std::vector<float> results(count * shortest_map);
  const MicroOp op{.opcode = Opcode::EXP,
                   .dst = View::dense(0, DType::fp32, {count, shortest_map}),
                   .a = View::dense(1, DType::fp32, {count, 1}).broadcast_to({count, shortest_map})};
  for_each_target([&] {
    if ((hwy::SupportedTargets() & (HWY_AVX2 | HWY_AVX3)) == 0) return;
    const VectorOp exponential(op);
    for (auto bits = std::bit_cast<std::uint32_t>(0x1p-30F); std::bit_cast<float>(bits) < 128;) {
      for (int64_t index = 0; index < count; index += 2, bits += stride)
        numbers[index] = -(numbers[index + 1] = std::bit_cast<float>(bits));
      exponential(reinterpret_cast<std::byte*>(results.data()), reinterpret_cast<std::byte*>(numbers.data()), nullptr);
      for (int64_t index = 0; index < count; ++index)
        ASSERT_EQ(results[index * shortest_map], float_result(Opcode::EXP, numbers[index], 0)) << numbers[index];
    }
  });
}

TEST(VectorOp, ExponentialsAreRoundedCorrectly) { expect_rounded_exponentials(1009); }

// It takes minutes. Run it with --gtest_also_run_disabled_tests after a change to the exponential.
TEST(VectorOp, DISABLED_AllExponentialsAreRoundedCorrectly) { expect_rounded_exponentials(1); }

TEST(VectorOp, RowReductionsHaveTheSameBitsOnEveryTarget) {
  Random random(7);
  std::normal_distribution<float> normal;
  for (const DType dtype : {DType::fp32, DType::fp16, DType::bf16}) {
    for (const Opcode opcode : opcodes(Form::row_reduce, dtype)) {
      // Rounding errors show the order of a sum, and signed zeros that of a maximum or minimum.
      const float scale = opcode == Opcode::ROW_SUM ? 1 : 0;
      Array a(dtype, {50, 91});
      a.fill([&](const Dims&) { return rounded(scale * std::pow(normal(random), 7.0F), dtype); });
      const Array dst(DType::fp32, {50, 1});
      const MicroOp op{.opcode = opcode, .dst = dst.view, .a = a.view};
      Array on_best_target = dst;
      VectorOp{op}(on_best_target.origin(), a.origin(), nullptr);
      expect_result(op, dst, on_best_target, &a);
    }
  }
}

TEST(VectorOp, ACopyOutlivesItsOriginal) {
  Array a = Array(DType::int32, {3}).fill([](const Dims& index) { return static_cast<Bits>(index[0]); });
  std::optional<VectorOp> original(MicroOp{.opcode = Opcode::ADD, .dst = a.view, .a = a.view, .number = 5});
  const VectorOp copy = *original;
  original.emplace(MicroOp{.opcode = Opcode::MUL, .dst = a.view, .a = a.view, .number = 9});
  copy(a.origin(), a.origin(), nullptr);
  EXPECT_EQ(a.get({2}), 7);
}

}  // namespace
}  // namespace tilelab::internal::vector_op_test
