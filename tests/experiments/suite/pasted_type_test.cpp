// Inputs that are given as other tools print a type, and donated ones.
#include <nlohmann/json.hpp>

#include "experiments/fixture.hpp"
#include "support/json.hpp"

namespace tilelab::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string negation_of(const std::string& input) {
  return R"("inputs": {"x": )" + input + R"(}, "ops": [{"op": "neg", "in": "x", "out": "y"}])";
}

/// The input as the writer spells it.
std::string input_as_written(const std::string& input) {
  return internal::parse_json(to_json(Suite::parse("{" + negation_of(input) + "}").function()))["inputs"]["x"].dump();
}

TEST(PastedType, IsTheInputThatItNames) {
  EXPECT_EQ(input_as_written(R"("bf16[1, 10[32], 32]")"),
            R"({"shape":[1,10,32],"dtype":"bf16","padded_shape":[1,32,32]})");
  EXPECT_EQ(input_as_written(R"(" f32[s0,?] ")"), R"({"shape":["s0","x_dim1"],"dtype":"fp32"})");
  EXPECT_EQ(input_as_written(R"("tensor<0x?x29xi8>")"), R"({"shape":[0,"x_dim1",29],"dtype":"int8"})");
  for (const char* scalar : {R"("tensor<f16>")", R"("half[]")"})
    EXPECT_EQ(input_as_written(scalar), R"({"shape":[],"dtype":"fp16"})");
}

TEST(PastedType, IsRefusedWithItsPlace) {
  for (const std::string text : {"", "bf16", "[2]", "bf16[2", "bf16[2,,3]", "bf16[2[]]", "bf16[4[2]]", "bf16[-1]",
                                 "tensor<>", "tensor<2x>", "tensor<*xf32>", "tensor<2xf64>", "tensor<2xf32, #tiles>"})
    EXPECT_THAT(message_of([&] { input_as_written('"' + text + '"'); }), HasSubstr("inputs.x")) << text;
}

TEST(DonatedInput, IsReadAndWritten) {
  const std::string input = R"({"shape":[4],"dtype":"fp32","donate":true})";
  EXPECT_EQ(input_as_written(input), input);
}

using TunedInputs = ExperimentTest;

TEST_F(TunedInputs, KeepAPastedTypeAndTakeItsData) {
  const Suite suite = load(negation_of(R"("int32[2]")"));
  tune(suite, {}, {}, at("plain.json"));
  EXPECT_THAT(folder.read("plain.json"), HasSubstr("int32[2]"));
  tune(suite, {.inputs = {{"x", folder.write("x.bin", "abcdefgh")}}}, {}, at("fed.json"));
  EXPECT_THAT(folder.read("fed.json"), AllOf(HasSubstr("x.bin"), HasSubstr(R"("shape": [2])")));
}

}  // namespace
}  // namespace tilelab::test
