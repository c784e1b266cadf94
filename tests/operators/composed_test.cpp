// The ops that are one or two others.
#include <gmock/gmock.h>

#include <tilelab/tilelab.hpp>

#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<double> of_a_count(int64_t length, DType dtype, const std::function<Value(const Value&)>& build) {
  Function function("f");
  const Value x = function.input("x", {length}, dtype);
  function.output("y", build(x));
  const Result result = simulate(lower(function), {{"x", Tensor::arange(x.type())}});
  EXPECT_TRUE(result.verified());
  return result.outputs.at("y").values();
}

TEST(Composed, ClipTakesNumbersOrTensors) {
  for (const DType dtype : {DType::bf16, DType::int16}) {
    EXPECT_THAT(of_a_count(5, dtype, [](const Value& x) { return clip(x, 1, 3); }), ElementsAre(1, 1, 2, 3, 3));
    EXPECT_THAT(of_a_count(4, dtype, [](const Value& x) { return clip(x * 2, 3 - x, x + 2); }),
                ElementsAre(2, 2, 4, 5));
    EXPECT_THAT(of_a_count(4, dtype, [](const Value& x) { return clip(x, 3 - x, 2); }), ElementsAre(2, 2, 2, 2));
    EXPECT_THAT(of_a_count(0, dtype, [](const Value& x) { return clip(x, 1, 3); }), ElementsAre());
  }
}

TEST(Composed, LogicalOpsFollowTheirTruthTables) {
  const auto table = [](Value (*op)(const Value&, const Value&)) {
    return of_a_count(2, DType::fp32, [&](const Value& x) {
      return op(reshape(greater(x, 0), {2, 1}), logical_not(equal(x, 0)));
    });
  };
  EXPECT_THAT(table(logical_and), ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(table(logical_or), ElementsAre(0, 1, 1, 1));
}

TEST(Composed, RefusesABadCallAtOnce) {
  const Value x = Function("f").input("x", {4}, DType::int8);
  EXPECT_THAT(message_of([&] { logical_not(x); }), HasSubstr("takes bool"));
  EXPECT_THAT(message_of([&] { clip(x, 0, 300); }), HasSubstr("max: 300 doesn't fit"));
  EXPECT_THAT(message_of([&] {
                call(builtin_operators().find("clip"), {x, x}, {{"min", Scalar(0)}});
              }),
              HasSubstr("both bounds"));
}

}  // namespace
}  // namespace tilelab::test
