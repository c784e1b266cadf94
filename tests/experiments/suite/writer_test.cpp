// Writing a function as an experiment file.
#include <gmock/gmock.h>

#include <cmath>
#include <tilelab/tilelab.hpp>

#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Tensors outputs_through_a_file(const Function& function) {
  const Program program = lower(Suite::parse(to_json(function)).function());
  Tensors inputs;
  for (const GlobalTensor& tensor : program.tensors) {
    if (tensor.is_input) inputs.emplace(tensor.name, Tensor::arange(tensor.type));
  }
  return simulate(program, inputs).outputs;
}

TEST(Writer, KeepsSymbolsPairsLayoutsAndSchedules) {
  Function function("f");
  const Value x = function.input("x", {"h", 40}, DType::bf16, {Layout::tile, DimList{64, 64}});
  const Value padded = pad(x, {{1, 2}, {3, "w"}}, {.value = Scalar::max()}).scheduled({.tile = {8, 32}, .fuse = false});
  function.output("y", softmax(1 - padded, 0).scheduled("max", {.cores = 3}));
  const Function read = Suite::parse(to_json(function)).function();
  EXPECT_EQ(to_json(read), to_json(function));
  const auto cycles = [](const Function& one) {
    return time_program(lower(one, {}, {}, {.symbols = {{"h", 50}, {"w", 5}}})).cycles;
  };
  EXPECT_EQ(cycles(read), cycles(function));
}

TEST(Writer, GivesEachTensorOneNameOfItsOwn) {
  Function function("f");
  const Value x = function.input("x", {2}, DType::fp32);
  const Value sum = (x + 1).named("y") + (x + 2).named("y");
  function.output("y", sum.named("sum"));
  function.output("again", sum);
  function.output("same", x);
  const Tensors outputs = outputs_through_a_file(function);
  EXPECT_THAT(outputs.at("y").values(), ElementsAre(3, 5));
  EXPECT_THAT(outputs.at("again").values(), ElementsAre(3, 5));
  EXPECT_THAT(outputs.at("same").values(), ElementsAre(0, 1));
  function.output("x", -x);
  EXPECT_THAT(message_of([&] { to_json(function); }), HasSubstr("already names an input"));
}

TEST(Writer, NumbersStayNumbers) {
  Function function("f");
  const Value x = function.input("inf", {1}, DType::fp32);
  function.output("top", maximum(x, INFINITY));
  function.output("zero", x * -0.0);
  const Tensors outputs = outputs_through_a_file(function);
  EXPECT_THAT(outputs.at("top").values(), ElementsAre(INFINITY));
  EXPECT_TRUE(std::signbit(outputs.at("zero").values().at(0)));
}

}  // namespace
}  // namespace tilelab::test
