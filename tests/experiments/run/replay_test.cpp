// Saving a program and running it again, and running programs written by hand.
#include <gmock/gmock.h>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"
#include "support/text.hpp"

namespace tilelab::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST(ReplayProperty, ASavedProgramGivesTheSameCyclesAndBits) {
  const TempFolder folder;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Function function("random");
    Trial trial(function, seed);
    const Value x = trial.input();
    const Value y = random_graph(trial, x);
    function.output("y", y.type().rank() > 0 && seed % 3 == 0 ? random_reduction(trial, y) : y);
    const Schedule schedule{.tile = {3, trial.between(4, 16), trial.between(8, 40)},
                            .cores = static_cast<int>(trial.between(1, 9)),
                            .buffers = static_cast<int>(trial.between(1, 4)),
                            .fuse = seed % 4 != 0};
    const Machine machine = seed % 2 == 0 ? Machine() : Machine().with("memory_gb_per_s", 33.3);
    const Program lowered = lower(function, schedule, machine, {.cache = static_cast<Cache>(seed / 2 % 2)});
    const Tensors inputs = {{"x0", Tensor::random(x.type(), seed)}};
    const Result ran = simulate(lowered, inputs);
    for (const bool unroll : {false, true}) {
      save_program(folder.path() / "program.jsonl", lowered, unroll);
      const Result replayed = simulate(load_program(folder.path() / "program.jsonl"), inputs);
      EXPECT_EQ(replayed.report.cycles, ran.report.cycles);
      EXPECT_EQ(replayed.report.micro_ops, ran.report.micro_ops);
      EXPECT_EQ(replayed.report.legal(), ran.report.legal());
      EXPECT_EQ(replayed.report.busy_cycles.values, ran.report.busy_cycles.values);
      EXPECT_TRUE(std::ranges::equal(replayed.outputs.at("y").bytes(), ran.outputs.at("y").bytes()));
    }
  }
}

TEST(Replay, ALongUnrolledProgramTimesAsItsLoops) {
  const TempFolder folder;
  Function function("long");
  function.output("y", pad(function.input("x", {1, 1, 1, 1, 1, 1, 90, 90}, DType::int8), {1, 1}));
  const Program lowered = lower(function, {.tile = {1, 1}});
  save_program(folder.path() / "long.jsonl", lowered, true);
  EXPECT_EQ(time_program(load_program(folder.path() / "long.jsonl")).cycles, time_program(lowered).cycles);
}

/// The example in configs/, with `from` replaced by `to`.
CaseReport replay_edited(const TempFolder& folder, const std::string& from, const std::string& to,
                         const RunOptions& options = {}) {
  std::string text = folder.read(TILELAB_SOURCE_DIR "/configs/by_hand.jsonl");
  text.replace(text.find(from), from.size(), to);
  return replay(folder.write("edited.jsonl", text), {}, options);
}

TEST(Replay, RunsTheHandWrittenExample) {
  const TempFolder folder;
  EXPECT_EQ(replay_edited(folder, "", "", {.out = folder.path()}).status, Status::ok);
  const Tensor y = load_tensor(folder.path() / "y.npy", {{2, 1024}, DType::fp32});
  for_each_index(y.shape(), [&](const Dims& at) { ASSERT_EQ(y.at(at), 2 * (1024 * at[0] + at[1]) + 1); });
}

TEST(Replay, NamesTheLineOfAMistakeOrAFault) {
  const TempFolder folder;
  const auto refusal = [&](const std::string& from, const std::string& to) {
    return message_of([&] { replay_edited(folder, from, to); });
  };
  EXPECT_THAT(refusal("MUL", "MLU"), AllOf(HasSubstr("edited.jsonl: line 4"), HasSubstr(R"(mean "MUL")")));
  EXPECT_THAT(refusal(R"("dst": "q")", R"("dst": "r")"), AllOf(HasSubstr("line 7"), HasSubstr("unknown buffer")));
  EXPECT_THAT(refusal(R"("number": 1,)", ""), AllOf(HasSubstr("line 5"), HasSubstr("one of `b` and `number`")));
  EXPECT_THAT(refusal(R"("number": 1,)", R"("number" 1,)"), HasSubstr("line 5, column"));

  const auto fault = [&](const std::string& from, const std::string& to) {
    return replay_edited(folder, from, to).error;
  };
  EXPECT_THAT(fault("[1, 0]", "[2, 0]"), AllOf(HasSubstr("line 7"), HasSubstr("outside the tensor")));
  EXPECT_THAT(fault(R"("p": 4096)", R"("p": 4095)"), AllOf(HasSubstr("line 3"), HasSubstr("4,095 bytes")));
  EXPECT_THAT(fault(R"("a": "p")", R"("a": "q")"), AllOf(HasSubstr("line 4"), HasSubstr("never wrote")));
  EXPECT_THAT(fault(R"("p": 4096)", R"("p": {"offset": 8, "bytes": 4096})"),
              AllOf(HasSubstr("line 2"), HasSubstr("32-byte block")));
}

TEST(Replay, RefusesViewsAndStridesThatHaveNoMeaning) {
  const TempFolder folder;
  const std::string tensors = R"("dtype": "fp32"}}, "outputs": ["y"])";
  EXPECT_THAT(message_of([&] { replay_edited(folder, R"(["y"])", R"(["y", "y"])"); }), HasSubstr("an output twice"));
  EXPECT_THAT(
      message_of([&] {
        replay_edited(
            folder, tensors,
            R"("dtype": "fp32", "padded_shape": [2, 2048]}, "v": {"shape": [2048], "dtype": "fp32", "view_of": "y"}})");
      }),
      HasSubstr("in the same order"));
  EXPECT_THAT(replay_edited(folder, R"("dst": "p", "tensor": "x", "origin": [0, 0], "shape": [1, 1024])",
                            R"("dst": {"buffer": "p", "strides": [0, 1]}, "tensor": "x", "shape": [2, 1024])")
                  .error,
              HasSubstr("some element twice"));
}

TEST(Replay, WarnsOfALoadOfWhatTheSameKernelStores) {
  const TempFolder folder;
  EXPECT_THAT(replay_edited(folder, R"("x", "origin": [1, 0])", R"("y", "origin": [0, 0])").warnings,
              testing::ElementsAre(HasSubstr("nothing orders")));
}

TEST(Replay, WarnsOfAnOutputThatIsPartlyUnwritten) {
  const TempFolder folder;
  EXPECT_THAT(replay_edited(folder, R"("y", "origin": [1, 0])", R"("y", "origin": [0, 0])").warnings,
              testing::ElementsAre(HasSubstr("never written")));
}

}  // namespace
}  // namespace tilelab::test
