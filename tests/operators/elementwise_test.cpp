// The elementwise operators and cast: broadcasting, rounding and overflow.
#include <gmock/gmock.h>

#include <cmath>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Elementwise, BroadcastsBothSides) {
  const Tensor y = evaluate({3}, [](const Value& x) { return sub(mul(reshape(x, {3, 1}), 10), x); });
  EXPECT_THAT(y.values(), ElementsAre(0, -1, -2, 10, 9, 8, 20, 19, 18));
}

TEST(Elementwise, RoundsOncePerOpEvenWhenFused) {
  // 256 + 1 is a tie in bf16, and goes to the even 256 each time. Unrounded, the two would make 258.
  const Tensor x = Tensor::from_values({{1}, DType::bf16}, {256});
  EXPECT_EQ(evaluate(x, [](const Value& v) { return add(add(v, 1), 1); }).at({0}), 256);
}

TEST(Elementwise, IntegersWrapButANumberMustFit) {
  const Tensor x = Tensor::from_values({{2}, DType::int8}, {127, -128});
  EXPECT_THAT(evaluate(x, [](const Value& v) { return add(v, 1); }).values(), ElementsAre(-128, -127));
  EXPECT_THAT(message_of([&] { evaluate(x, [](const Value& v) { return add(v, 300); }); }),
              AllOf(HasSubstr("300"), HasSubstr("int8")));
  EXPECT_THAT(message_of([&] { evaluate(x, [](const Value& v) { return exp(v); }); }), HasSubstr("not int8"));
}

TEST(Elementwise, VerifiesEveryValueOfALongTensor) {
  Tensor x(TensorType({3, 1 << 16}, DType::fp16));
  std::ranges::copy(Tensor::arange({x.shape(), DType::uint16}).bytes(), x.mutable_bytes().begin());
  const Tensor y = evaluate(x, [](const Value& v) { return sqrt(mul(v, 4)); });
  EXPECT_EQ(y.at({2, 0x4400}), 4);  // those are the bits of 4
}

TEST(Cast, TruncatesSaturatesAndMapsNanToZero) {
  const Tensor x = Tensor::from_values({{4}, DType::fp32}, {-1.9, 1e9, -1e9, std::nan("")});
  EXPECT_THAT(evaluate(x, [](const Value& v) { return cast(v, DType::int16); }).values(),
              ElementsAre(-1, 32767, -32768, 0));
}

TEST(ElementwiseProperty, MatchesItsReference) {
  EXPECT_EQ(check_operator([](Trial& trial) { return random_elementwise(trial, trial.input()); }), std::nullopt);
}

}  // namespace
}  // namespace tilelab::test
