// Warnings of ops that no output needs, of outputs that are mostly NaN, and of an ignored reserve.
#include "experiments/fixture.hpp"

namespace tilelab::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class Warnings : public ExperimentTest {
 protected:
  /// `x` has 8 negative elements.
  static std::string of_negatives(const std::string& ops) {
    return R"("inputs": {"x": {"shape": [8], "dtype": "fp32", "data": {"uniform": [-2, -1]}}}, "ops": [)" + ops + "]";
  }

  std::vector<std::string> of(const std::string& ops) {
    const CaseReport report = run_one(of_negatives(ops));
    EXPECT_EQ(report.status, Status::ok) << report.error;
    return report.warnings;
  }

  const std::string log_of_x = R"({"op": "log", "in": "x", "out": "l"})";
};

TEST_F(Warnings, NameTheOpsThatNoOutputNeeds) {
  const std::string keys =
      of_negatives(R"({"op": "neg", "in": "x", "out": "first"}, {"op": "abs", "in": "x", "out": "used"},
      {"op": "exp", "in": "first", "out": "second"}, {"op": "relu", "in": "used", "out": "y"})");
  const auto names_them = ElementsAre(AllOf(HasSubstr(R"("first", "second")"), Not(HasSubstr("used"))));
  EXPECT_THAT(run_one(keys, {}, {.timing_only = true}).warnings, names_them);
  EXPECT_THAT(tune(load(keys), {}, {}).at(0).warnings, names_them);
  EXPECT_THAT(sweep(load(keys)).cases.at(0).warnings, names_them);
  EXPECT_THAT(run_one(keys + R"(, "outputs": ["second", "y"])").warnings, IsEmpty());
}

TEST_F(Warnings, CountOnlyComputedNans) {
  const auto all_eight = ElementsAre(HasSubstr("NaN in 8 of 8 computed elements"));
  EXPECT_THAT(of(log_of_x), all_eight);
  EXPECT_THAT(of(log_of_x + R"(, {"op": "pad", "in": "l", "out": "y", "pads": [0, 99]})"), all_eight);
  EXPECT_THAT(of(log_of_x + R"(, {"op": "concat", "in": ["x", "l", "x"], "out": "y", "axis": 0})"), all_eight);
  EXPECT_THAT(sweep(load(of_negatives(log_of_x)), {}, {.verify = true}).cases.at(0).warnings, all_eight);

  const std::string negated = R"({"op": "neg", "in": "x", "out": "n"})";
  EXPECT_THAT(of(R"({"op": "pad", "in": "x", "out": "y", "pads": [0, 99], "value": "nan"})"), IsEmpty());
  EXPECT_THAT(of(negated + R"(, {"op": "pad", "in": "n", "out": "y", "pads": [0, 99], "value": "nan"})"), IsEmpty());
  EXPECT_THAT(of(log_of_x + R"(, {"op": "greater", "in": ["x", 0], "out": "c"},
      {"op": "where", "in": ["c", "l", "nan"], "out": "y"})"),
              IsEmpty());
  // Half is not most.
  EXPECT_THAT(of(log_of_x + ", " + negated + R"(, {"op": "concat", "in": ["l", "n"], "out": "y", "axis": 0})"),
              IsEmpty());
}

TEST_F(Warnings, TellAReplaysComputedNansFromItsFills) {
  const auto replayed = [&](const std::string& opcode, const std::string& operands) {
    return replay(folder.write("p.jsonl",
                               R"({"version": 1, "tensors": {"y": {"shape": [8], "dtype": "fp32"}}, "outputs": ["y"]}
{"kernel": "k", "ub": {"p": 32}}
{"op": "VEC_DUP", "dst": "p", "number": -1, "shape": [8], "dtype": "fp32"}
{"op": ")" + opcode + R"(", "dst": "p", "shape": [8], "dtype": "fp32", )" +
                                   operands + R"(}
{"op": "COPY_OUT", "a": "p", "tensor": "y", "shape": [8]}
)"))
        .warnings;
  };
  EXPECT_THAT(replayed("SQRT", R"("a": "p")"), ElementsAre(HasSubstr("NaN in 8 of 8")));
  EXPECT_THAT(replayed("VEC_DUP", R"("number": "nan")"), IsEmpty());
}

TEST_F(Warnings, SayThatAReserveAsLargeAsTheUbIsIgnored) {
  const auto with_ub = [&](const std::string& bytes) {
    return run_one(small_pad + R"(, "machine": {"base": "ascend910b", "ub_bytes": )" + bytes + "}").warnings;
  };
  EXPECT_THAT(with_ub("8448"), ElementsAre(HasSubstr("reserves 8,448 bytes")));
  EXPECT_THAT(with_ub("65536"), IsEmpty());
}

}  // namespace
}  // namespace tilelab::test
