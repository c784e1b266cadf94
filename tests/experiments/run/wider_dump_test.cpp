// Comparing an output with a dump of another dtype.
#include <cmath>

#include "experiments/fixture.hpp"
#include "tensor_io/tensor_format.hpp"

namespace tilelab::test {
namespace {

class WiderDump : public ExperimentTest {
 protected:
  /// The output is 0, 1, 2, 3, and the dump is float64 with `last` in place of the 3.
  CaseReport against(const std::string& dtype, double last, const Tolerance& tolerance = {}) {
    const std::array numbers = {0.0, 1.0, 2.0, last};
    folder.write("y.npy", replaced(internal::npy_header({4}, DType::int64), "i8", "f8") +
                              std::string(reinterpret_cast<const char*>(numbers.data()), sizeof(numbers)));
    return run_one(R"("inputs": {"x": {"shape": [4], "data": "arange", "dtype": ")" + dtype +
                       R"("}}, "ops": [{"op": "pad", "in": "x", "out": "y", "pads": [0, 0]}])",
                   {}, {.expect = {{"y", at("y.npy")}}, .tolerance = tolerance});
  }
};

TEST_F(WiderDump, IsNotRoundedToMatch) {
  for (const char* dtype : {"bf16", "fp16", "fp32", "int8", "int64"}) {
    SCOPED_TRACE(dtype);
    EXPECT_EQ(against(dtype, 3).status, Status::ok);
    for (const double last : {3 + 0x1p-40, 1e300, std::nan("")})
      EXPECT_EQ(against(dtype, last).status, Status::mismatch) << last;
    EXPECT_EQ(against(dtype, 3 + 0x1p-40, {.atol = 0x1p-40}).status, Status::ok);
    EXPECT_EQ(against(dtype, 3 + 0x1p-40, {.atol = 0x1p-41}).status, Status::mismatch);
    EXPECT_EQ(against(dtype, 3 + 0x1p-40, {.ulp = 0}).status, Status::mismatch);
  }
  const std::array reports = {against("bf16", 3.001)};
  EXPECT_THAT(to_text(reports), testing::HasSubstr("3.001"));
  EXPECT_THAT(to_json(reports), testing::HasSubstr(R"("expected": 3.001)"));
}

TEST_F(WiderDump, CountsUlpsInTheOutputsDtype) {
  constexpr double step = 0x1p-6;  // of bf16, from 2 to 4
  for (const double steps : {-2.1, -2.0, -1.9, -0.1, 0.1, 1.9, 2.0, 2.1}) {
    EXPECT_EQ(against("bf16", 3 + steps * step, {.ulp = 2}).status == Status::ok, std::abs(steps) <= 2) << steps;
    EXPECT_EQ(against("int32", 3 + steps, {.ulp = 2}).status == Status::ok, std::abs(steps) <= 2) << steps;
  }
}

TEST_F(WiderDump, MayHaveThePaddedShape) {
  save_npy(at("y.npy"), Tensor::from_values({{2, 3}, DType::fp32}, {0, 1, 0.1, 2, 3, 0.1}));
  const CaseReport report = run_one(R"("inputs": {"x": {"shape": [2, 2], "padded_shape": [2, 3], "dtype": "bf16",
      "data": "arange"}}, "ops": [{"op": "relu", "in": "x", "out": "y"}])",
                                    {}, {.expect = {{"y", at("y.npy")}}});
  EXPECT_EQ(report.status, Status::ok) << report.error;
}

}  // namespace
}  // namespace tilelab::test
