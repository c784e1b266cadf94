// The vector unit's elementwise float routines, compiled for each instruction set and chosen at run time.

// Further targets would cost more build time than they save run time, and scalable vectors can't be members.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "execution/vector/simd_maps.cpp"
#include <hwy/foreach_target.h>

#include <array>
#include <cmath>

#include "execution/vector/exponential-inl.hpp"
#include "execution/vector/loops-inl.hpp"
#include "execution/vector/routines.hpp"

namespace tilelab::internal::HWY_NAMESPACE {
namespace {

template <typename Operation, typename Layout>
MapRoutine binary(SecondOperand second) {
  if (second == SecondOperand::dense) return map_binary<Operation, Layout, DenseRow<Layout>>;
  if (second == SecondOperand::number) return map_binary<Operation, Layout, RepeatedElement<Fp32>>;
  return map_binary<Operation, Layout, RepeatedElement<typename Layout::Format>>;
}

template <typename Layout>
MapRoutine map_of(Opcode opcode, SecondOperand second) {
  switch (opcode) {
    case Opcode::NEG:
      return map_unary<Negate, Layout, Layout>;
    case Opcode::ABS:
      return map_unary<Absolute, Layout, Layout>;
    case Opcode::RELU:
      return map_unary<Relu, Layout, Layout>;
    case Opcode::FLOOR:
      return map_unary<RoundDown, Layout, Layout>;
    case Opcode::CEIL:
      return map_unary<RoundUp, Layout, Layout>;
    case Opcode::ROUND:
      return map_unary<RoundToEven, Layout, Layout>;
    case Opcode::EXP:
      return map_unary<Exponential, Layout, Layout>;
    case Opcode::SQRT:
      return map_unary<SquareRoot, Layout, Layout>;
    case Opcode::LOG:
      return map_unary<Logarithm, Layout, Layout>;
    case Opcode::RSQRT:
      return map_unary<ReciprocalRoot, Layout, Layout>;
    case Opcode::RECIPROCAL:
      return map_unary<Reciprocal, Layout, Layout>;
    case Opcode::ADD:
      return binary<Add, Layout>(second);
    case Opcode::SUB:
      return binary<Subtract, Layout>(second);
    case Opcode::MUL:
      return binary<Multiply, Layout>(second);
    case Opcode::DIV:
      return binary<Divide, Layout>(second);
    case Opcode::MAXIMUM:
      return binary<Maximum, Layout>(second);
    case Opcode::MINIMUM:
      return binary<Minimum, Layout>(second);
    default:
      return nullptr;
  }
}

MapRoutine choose_map(Opcode opcode, DType dtype, SecondOperand second) {
  return with_format(dtype, [&]<typename Format>(Format) { return map_of<AnyOrder<Format>>(opcode, second); });
}

MapRoutine choose_cast(DType from, DType to) {
  return with_format(from, [&]<typename From>(From) {
    return with_format(to, []<typename To>(To) -> MapRoutine { return map_unary<Keep, Halves<From>, Halves<To>>; });
  });
}

}  // namespace
}  // namespace tilelab::internal::HWY_NAMESPACE

#if HWY_ONCE
namespace tilelab::internal {

HWY_EXPORT(choose_map);
HWY_EXPORT(choose_cast);

MapRoutine float_map(Opcode opcode, DType dtype, SecondOperand second) {
  return HWY_DYNAMIC_DISPATCH(choose_map)(opcode, dtype, second);
}

MapRoutine float_cast(DType from, DType to) { return HWY_DYNAMIC_DISPATCH(choose_cast)(from, to); }

}  // namespace tilelab::internal
#endif
