// Micro-ops that run by strips leave the bytes that they leave when each runs whole.
#include "execution/vector/chain.hpp"

#include <gtest/gtest.h>

#include <random>

#include "execution/vector/vector_op.hpp"

namespace tilelab::internal {
namespace {

TEST(ChainProperty, TakesOnlyMicroOpsThatStripsCannotChange) {
  std::mt19937 random(1);
  int64_t joined = 0;
  int64_t refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const auto elements = static_cast<int64_t>(1024 + random() % 2100);
    std::vector<std::byte> whole(16 * elements);
    for (std::byte& byte : whole) byte = static_cast<std::byte>(random());
    std::vector<std::byte> by_strips = whole;
    // Few places, so that operands often coincide or overlap.
    const auto place = [&] { return static_cast<int64_t>(random() % 7) * (elements / 2) * 4; };
    const auto view = [&] { return View::dense(0, random() % 2 == 0 ? DType::fp32 : DType::bf16, {elements}); };
    Chain chain;
    for (int index = 0; index < 6; ++index) {
      MicroOp op{.opcode = Opcode::CAST, .dst = view(), .a = view()};
      if (op.dst.dtype == op.a.dtype) op = {.opcode = Opcode::SUB, .dst = op.dst, .a = op.a, .b = op.a};
      const VectorOp planned(op);
      const std::array at = {place(), place(), place()};
      if (!chain.add({planned.flat().value(), {{{&by_strips[at[0]]}, {&by_strips[at[1]]}, {&by_strips[at[2]]}}}})) {
        ++refused;
        continue;
      }
      planned(&whole[at[0]], &whole[at[1]], &whole[at[2]]);
      if (index > 0) ++joined;
    }
    chain.run(0, [](int64_t) {});
    ASSERT_TRUE(whole == by_strips) << trial;
  }
  EXPECT_GT(joined, 100);
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace tilelab::internal
