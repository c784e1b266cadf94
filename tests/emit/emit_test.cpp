// What `emit` writes and refuses, and that lowering for PTO keeps every result. simulator_check runs the source itself.
#include <nlohmann/json.hpp>
#include <regex>

#include "experiments/fixture.hpp"
#include "helpers/graphs.hpp"
#include "helpers/random_ops.hpp"

namespace tilelab::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

const Machine& pto_machine() {
  static const Machine machine = Machine().for_target("pto");
  return machine;
}

std::ptrdiff_t matches_in(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return std::distance(std::sregex_iterator(text.begin(), text.end(), expression), {});
}

TEST(Target, RandomGraphsKeepTheirResultsAndStayLegal) {
  int emitted = 0;
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    Function function("random");
    Trial trial(function, seed);
    function.output("y", random_graph(trial, trial.input()));
    const Schedule schedule{{trial.between(1, 9), trial.between(1, 40)}, 3, static_cast<int>(trial.between(1, 4))};
    const Program program = lower(function, schedule, pto_machine());
    Tensors inputs;
    for (const GlobalTensor& tensor : program.tensors) {
      if (tensor.is_input) inputs.emplace(tensor.name, Tensor::random(tensor.type, seed));
    }
    const Result result = simulate(program, inputs);
    ASSERT_TRUE(result.verified());
    if (!time_program(lower(function, schedule)).legal()) continue;
    ASSERT_THAT(result.report.violations, testing::IsEmpty());
    const TempFolder folder;
    emit(program, folder.path(), {.data_limit = 0});
    const std::string source = folder.read("kernels.cpp");
    ASSERT_EQ(matches_in(source, R"(set_flag\()"), matches_in(source, R"(wait_flag\()"));
    ++emitted;
  }
  EXPECT_GT(emitted, 50);
}

TEST(Target, ALeftPadIsAGatherAndCostsMore) {
  const Function function = pad_graph({{64, 500}, DType::fp16}, {1, 0});
  const Schedule schedule{{16, 501}, 1, 2};
  const Report report = time_program(lower(function, schedule, pto_machine()));
  EXPECT_EQ(report.micro_ops.at(Opcode::GATHER), 4);
  EXPECT_GT(report.cycles, time_program(lower(function, schedule)).cycles);
}

TEST(Target, ASavedProgramKeepsIt) {
  const TempFolder folder;
  const Program program = lower(pad_graph({{9, 100}, DType::fp32}, {3, 0}), {}, pto_machine());
  save_program(folder.path() / "p.jsonl", program);
  const Program again = load_program(folder.path() / "p.jsonl");
  EXPECT_EQ(again.machine.target(), "pto");
  EXPECT_EQ(time_program(again).cycles, time_program(program).cycles);
}

TEST(Target, AnFp16OpKeepsItsNumberInFp32) {
  for (const double number : {0.5, 0.1}) {
    Function function("scale");
    function.output("y", function.input("x", {64}, DType::fp16) * number);
    EXPECT_EQ(time_program(lower(function, {}, pto_machine())).micro_ops.contains(Opcode::CAST), number == 0.1);
  }
}

TEST(Emit, TheManifestHasTheTimedProgram) {
  const TempFolder folder;
  const Program program = lower(pad_graph({{3, 40, 50}, DType::bf16}, {0, 1}), {{8, 51}, 5, 2}, pto_machine());
  emit(program, folder.path());
  const auto manifest = nlohmann::json::parse(folder.read("manifest.json"));
  EXPECT_EQ(manifest["cycles"], time_program(program).cycles);
  EXPECT_EQ(manifest["kernels"][0]["blocks"], 5);
  EXPECT_EQ(manifest["kernels"][0]["args"], nlohmann::json({"x", "y"}));
  EXPECT_EQ(manifest["tensors"]["y"]["bytes"], 3 * 40 * 51 * 2);
  EXPECT_EQ(folder.read("data.bin").size(), 3 * 40 * (50 + 51) * 2);
  EXPECT_THAT(folder.read("kernels.cpp"), testing::AllOf(HasSubstr("in0[slot]"), Not(HasSubstr("PIPE_ALL"))));
}

TEST(Emit, AnOutputThatIsAViewOfAnInputIsCopied) {
  Function function("view");
  function.output("y", reshape(function.input("x", {4, 8}, DType::fp32), {32}));
  EXPECT_TRUE(lower(function).kernels.empty());
  EXPECT_EQ(lower(function, {}, pto_machine()).kernels.size(), 1);
}

TEST(Emit, NamesStayText) {
  const TempFolder folder;
  Function function("a */ b\n#error c\\");
  function.output("9 \"int\"\n#error",
                  neg(function.input("for", {8}, DType::fp32)) + function.input("for?", {8}, DType::fp32));
  emit(lower(function, {}, pto_machine()), folder.path());
  for (const char* file : {"kernels.cpp", "launch.cpp", "tensors.hpp"})
    EXPECT_EQ(matches_in(folder.read(file), R"(\n#error|\*/|c\\)"), 0) << file;
  EXPECT_THAT(folder.read("kernels.cpp"), testing::AllOf(HasSubstr("* gm_for,"), HasSubstr("* gm_for1,")));
}

TEST(Emit, RefusalsLeaveNothingBehind) {
  const TempFolder folder;
  Function bytes("bytes");
  bytes.output("y", bytes.input("x", {64}, DType::int8) + 1);
  EXPECT_THAT(message_of([&] { emit(lower(bytes, {}, pto_machine()), folder.path()); }), HasSubstr("no ADD in int8"));
  EXPECT_THAT(message_of([&] { emit(lower(bytes), folder.path()); }), HasSubstr("for_target"));
  const Suite open = Suite::parse(R"({"inputs": {"x": {"shape": ["n"], "dtype": "fp32"}},
                                      "ops": [{"op": "neg", "in": "x", "out": "y"}]})");
  EXPECT_THAT(emit(open, folder.path())[0].error, HasSubstr("\"n\""));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Emit, OnlyItsOwnFilesAreReplaced) {
  const TempFolder folder;
  const Program program = lower(pad_graph({{8}, DType::fp32}, {0, 1}), {}, pto_machine());
  folder.write("mine/README.md", "mine");
  EXPECT_THAT(message_of([&] { emit(program, folder.path() / "mine"); }), HasSubstr("README.md is there already"));
  EXPECT_EQ(folder.read("mine/README.md"), "mine");
  emit(program, folder.path() / "again");
  EXPECT_THAT(emit(program, folder.path() / "again", {.data_limit = 0}).warnings,
              testing::ElementsAre(HasSubstr("data_limit")));
  EXPECT_EQ(folder.read("again/data.bin"), "");
}

}  // namespace
}  // namespace tilelab::test
