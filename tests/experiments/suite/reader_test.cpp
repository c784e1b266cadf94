// Reading experiment files, and locating their mistakes.
#include <nlohmann/json.hpp>

#include "experiments/fixture.hpp"
#include "graph/graph.hpp"
#include "suite/experiment.hpp"

namespace tilelab::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Reader = ExperimentTest;

/// Has an attribute of every type, and may take a number.
Operator probe_operator() {
  Operator op = faulty_operator("probe", false);
  op.inputs = 2;
  op.takes_number = true;
  op.attributes = {{.name = "flag", .type = AttributeType::boolean},
                   {.name = "count", .type = AttributeType::integer},
                   {.name = "list", .type = AttributeType::integers},
                   {.name = "pairs", .type = AttributeType::integers_or_pairs},
                   {.name = "level", .type = AttributeType::number},
                   {.name = "side", .type = AttributeType::choice, .choices = {"left", "right"}},
                   {.name = "kind", .type = AttributeType::dtype}};
  return op;
}

TEST_F(Reader, NamesCasesForTheFileAndTheirIndex) {
  EXPECT_THAT(load(small_pad).case_names(), ElementsAre("stem"));
  EXPECT_THAT(load(small_pad + R"(, "cases": [{}, {"name": "own"}, {}])").case_names(),
              ElementsAre("stem-0", "own", "stem-2"));
  EXPECT_THAT(load(small_pad + R"(, "name": "top", "cases": [{}, {}])").case_names(), ElementsAre("top-0", "top-1"));
}

TEST_F(Reader, RefusesFaultsOfTheWholeFile) {
  EXPECT_THAT(message_of([&] { load(R"("cases": [{"name": "a"}, {"name": "a"}])"); }),
              AllOf(HasSubstr("stem.json: cases[1]"), HasSubstr("cases[0]")));
  EXPECT_THAT(message_of([&] { load(R"("cases": [])"); }), HasSubstr("empty"));
  EXPECT_THAT(message_of([&] { load(small_pad + R"(, "version": 99)"); }), HasSubstr("99"));
  EXPECT_THAT(message_of([&] { load(small_pad + R"(, "shedule": {})"); }),
              AllOf(HasSubstr("shedule"), HasSubstr("schedule")));
}

TEST_F(Reader, LocatesMistakes) {
  struct Mistake {
    std::string from, to, place, naming;
  };
  const std::vector<Mistake> mistakes = {
      {R"("value")", R"("vaule")", "ops[0]", "value"},
      {R"("pad")", R"("pda")", "ops[0].op", "pda"},
      {R"("in": "x")", R"("in": "ex")", "ops[0].in", "ex"},
      {R"("in": "x")", R"("in": [])", "ops[0].in", "empty"},
      {R"("in": "x")", R"("in": ["x", 2])", "ops[0].in[1]", "tensor"},
      {R"("out": "y")", R"("out": "x")", "ops[0].out", "already"},
      {"[0, 1]", "[0, -9]", "ops[0].pads", "-9"},
      {"[0, 1]", "[[0, 1], [2]]", "ops[0].pads[1]", "pair"},
      {"[2, 3]", "[2, 3.5]", "inputs.x.shape[1]", "3.5"},
      {"int32", "int31", "inputs.x.dtype", "int31"},
      {R"("arange")", R"({"uniform": [5, 1]})", "inputs.x.data.uniform", "lower first"},
      {R"("ops")", R"("outputs": ["y", "y"], "ops")", "outputs[1]", "twice"},
      {R"("ops")", R"("schedule": {"buffers": 5}, "ops")", "schedule.buffers", "5"},
      {R"("ops")", R"("cache": "hot", "ops")", "cache", "warm"},
  };
  for (const Mistake& mistake : mistakes) {
    EXPECT_THAT(run_one(replaced(small_pad, mistake.from, mistake.to)).error,
                AllOf(HasSubstr("stem.json: " + mistake.place), HasSubstr(mistake.naming)));
  }
}

TEST_F(Reader, TellsACasesOwnKeyFromADefault) {
  const auto reports = run(load(small_pad + R"(, "cache": "hot", "cases": [{}, {"cache": "tepid"}, 7])"));
  EXPECT_THAT(reports.at(0).error, HasSubstr("stem.json: cache (for cases[0]): "));
  EXPECT_THAT(reports.at(1).error, HasSubstr("stem.json: cases[1].cache: "));
  EXPECT_THAT(reports.at(2).error, AllOf(HasSubstr("stem.json: cases[2]: "), HasSubstr("object")));
}

TEST_F(Reader, ACasesKeyReplacesItsDefaultWhole) {
  const Suite suite = load(small_pad + R"(, "schedule": {"cores": 2}, "sweep": {"buffers": [1]},
                                            "cases": [{}, {"schedule": {"buffers": 3}}])");
  const auto& cases = suite.file().cases;
  EXPECT_EQ(internal::read_experiment(cases[0], {}).schedule, Schedule{.cores = 2});
  EXPECT_EQ(internal::read_experiment(cases[1], {}).schedule, Schedule{.buffers = 3});

  const internal::Json merged = cases[1].merged();
  const internal::Field field(merged);
  EXPECT_EQ(field["name"].string(), "stem-1");
  EXPECT_EQ(field["schedule"]["buffers"].integer(), 3);
  EXPECT_THAT(field["sweep"]["buffers"].integers(), ElementsAre(1));
  EXPECT_FALSE(field.find("cases"));
}

TEST_F(Reader, ReadsAttributesByTheirSchema) {
  operators.add(probe_operator());
  const Suite suite =
      load(R"("inputs": {"x": {"shape": [8], "dtype": "int32"}}, "ops": [{"op": "probe", "in": ["x", "x"],
      "out": "y", "flag": true, "count": 3, "list": [1, "n"], "pairs": [[1, 2], [3, 4]], "level": "max",
      "side": "right", "kind": "half"}])");
  const Attributes read = suite.function().graph().nodes.back().attributes;
  EXPECT_TRUE(std::get<bool>(read.at("flag")));
  EXPECT_EQ(std::get<int64_t>(read.at("count")), 3);
  EXPECT_THAT(std::get<DimList>(read.at("list")).bind({{"n", 7}}), ElementsAre(1, 7));
  EXPECT_THAT(std::get<DimList>(read.at("pairs")).bind({}), ElementsAre(1, 2, 3, 4));
  EXPECT_TRUE(std::get<DimList>(read.at("pairs")).paired);
  EXPECT_EQ(std::get<Scalar>(read.at("level")).bits(DType::int8), 127U);
  EXPECT_EQ(std::get<std::string>(read.at("side")), "right");
  EXPECT_EQ(std::get<DType>(read.at("kind")), DType::fp16);
}

TEST_F(Reader, TheLastOperandIsANumberUnlessATensorHasItsName) {
  operators.add(probe_operator());
  const Suite suite = load(R"("inputs": {"x": {"shape": [8], "dtype": "int32"}}, "ops": [
      {"op": "probe", "in": ["x", 5], "out": "a"}, {"op": "probe", "in": ["x", "max"], "out": "max"},
      {"op": "probe", "in": ["x", "max"], "out": "c"}])");
  const auto nodes = suite.function().graph().nodes;
  EXPECT_EQ(nodes.at(1).number.value().bits(DType::uint8), 5U);
  EXPECT_EQ(nodes.at(2).number.value().bits(DType::uint8), 255U);
  EXPECT_THAT(nodes.at(3).inputs, ElementsAre(0, 2));
}

TEST_F(Reader, RefusesTooManyOps) {
  std::string ops = "0";
  for (std::size_t count = 0; count < internal::max_ops; ++count) ops += ",0";
  EXPECT_THAT(run_one(R"("inputs": {}, "ops": [)" + ops + "]").error, HasSubstr("the limit is 100,000"));
}

}  // namespace
}  // namespace tilelab::test
