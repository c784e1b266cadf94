// Building a graph, binding its symbols, and the rules that an operator must keep.
#include <gmock/gmock.h>

#include <tilelab/lower.hpp>

#include "helpers/copy_operator.hpp"
#include "helpers/support.hpp"

namespace tilelab {
namespace {

using test::message_of;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class FunctionTest : public testing::Test {
 protected:
  Value apply(const std::vector<Value>& inputs, const Attributes& attributes = {}) const {
    return call(std::make_shared<const Operator>(op), inputs, attributes);
  }

  Operator op = test::copy_operator();
  Function function{"graph"};
  Value x = function.input("x", {4, 8}, DType::fp16);
};

TEST_F(FunctionTest, SymbolsAreBoundLate) {
  const Value y = apply({function.input("z", {"rows", 3, "columns"}, DType::int8)});
  EXPECT_THAT(function.symbols(), ElementsAre("columns", "rows"));
  EXPECT_EQ(y.type({{"rows", 2}, {"columns", 5}}).shape(), (Shape{2, 3, 5}));
  EXPECT_THAT(message_of([&] { y.type({{"rows", 2}}); }), AllOf(HasSubstr("inputs.z.shape"), HasSubstr("columns")));
}

TEST_F(FunctionTest, RefusesAMalformedGraph) {
  EXPECT_THAT(message_of([&] { lower(function); }), HasSubstr("the graph has no output"));
  EXPECT_THAT(message_of([&] { function.input("x", {1}, DType::fp32); }), HasSubstr("already an input"));
  EXPECT_THAT(message_of([&] { apply({x, x}); }), HasSubstr("copy takes 1 input, not 2"));
  EXPECT_THAT(message_of([&] { Function("other").output("y", x); }), HasSubstr("belongs to another Function"));
  function.output("y", apply({x}));
  EXPECT_THAT(message_of([&] { function.output("y", x); }), HasSubstr("is an output twice"));
}

TEST_F(FunctionTest, AttributesAreCheckedAgainstTheirSchemas) {
  op.attributes = {{.name = "axis", .required = true}};
  int axis = -1;
  op.bind = [&](const Call& use) {
    axis = use.axis("axis");
    return test::bind_copy(use);
  };
  apply({x}, {{"axis", int64_t{-1}}});
  EXPECT_EQ(axis, 1);

  const auto refusal = [&](const Attributes& attributes) { return message_of([&] { apply({x}, attributes); }); };
  EXPECT_THAT(refusal({}), HasSubstr("copy_2.axis: copy needs this attribute"));
  EXPECT_THAT(refusal({{"axis", true}}), HasSubstr("expected an integer"));
  EXPECT_THAT(refusal({{"axis", int64_t{2}}}), HasSubstr("has no axis 2. Use -2 to 1."));
  EXPECT_THAT(refusal({{"axes", int64_t{0}}}), AllOf(HasSubstr("copy_2.axes"), HasSubstr("axis")));
}

TEST_F(FunctionTest, AnOperatorNeedsAReference) {
  op.bind = [](const Call& use) {
    Operation operation = test::bind_copy(use);
    operation.reference = nullptr;
    return operation;
  };
  EXPECT_THAT(message_of([&] { apply({x}); }), HasSubstr("copy is defined wrongly: it needs a `reference`"));
}

TEST_F(FunctionTest, AnOperatorCannotLoadOutsideItsInput) {
  op.bind = [](const Call& use) {
    Operation operation = test::bind_copy(use);
    operation.expand = [](Tile& tile) { return tile.load(0, {{1, 0}, {4, 8}}); };
    return operation;
  };
  function.output("y", apply({x}));
  EXPECT_THAT(message_of([&] { lower(function); }), HasSubstr("it asks for [1:5, 0:8] of an input of shape [4, 8]"));
}

TEST_F(FunctionTest, UnusedOpsAreDropped) {
  apply({x}).named("unused");
  function.output("y", apply({x}));
  const Program program = lower(function);
  ASSERT_EQ(program.kernels.size(), 1U);
  EXPECT_THAT(program.kernels[0].ops, ElementsAre("y"));
}

TEST_F(FunctionTest, AProducersFoldIsAskedIfTheReadersDeclines) {
  op.fold = [](const Call&, const Call&, int) { return Fold{Fold::Keeps::reader}; };
  const Value copied = apply({x}).named("copied");
  op.fold = [](const Call&, const Call&, int) { return std::nullopt; };
  function.output("y", apply({copied}));
  EXPECT_THAT(lower(function).kernels.at(0).ops, ElementsAre("y"));
}

TEST_F(FunctionTest, ForcedKeysBeatTheOpsWhichBeatTheGraphs) {
  function.output("y", apply({x}).scheduled({.cores = 2, .buffers = 3}));
  const Program program = lower(function, {.tile = {1, 8}, .cores = 1, .buffers = 1}, {}, {.forced = {.cores = 4}});
  EXPECT_EQ(program.kernels.at(0).tile, (Shape{1, 8}));
  EXPECT_EQ(program.kernels.at(0).buffers, 3);
  EXPECT_EQ(program.kernels.at(0).cores, 4);
}

}  // namespace
}  // namespace tilelab
