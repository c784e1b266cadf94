// A machine file alone adds a memory and pipes, which programs then use.
#include <gmock/gmock.h>

#include <tilelab/tilelab.hpp>

#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view with_stage = R"({"base": "ascend910b", "miss_latency": 0, "latency_overlap": 0,
  "memories": {"STAGE": {"bytes": 524288}},
  "pipes": {"FILL": {"from": "GM", "to": "STAGE", "latency": 100, "bytes_per_cycle": 64},
            "DRAIN": {"from": "STAGE", "to": "UB", "latency": 7, "issue": 3, "bytes_per_cycle": 128}}})";

/// x goes to the UB by way of STAGE. Both buffers start at byte 0 of their memories.
std::string staged_program(const std::string& last_source = "near") {
  return R"({"version": 2, "machine": "stage.json", "tensors": {"x": {"shape": [1024], "dtype": "fp32", "input": true}, )"
         R"("y": {"shape": [1024], "dtype": "fp32"}}, "outputs": ["y"]}
{"kernel": "k", "ub": {"far": {"bytes": 300000, "memory": "STAGE"}, "near": 4096, "out": 4096}}
{"op": "COPY_IN", "dst": "far", "tensor": "x", "shape": [1024]}
{"op": "COPY", "dst": "near", "a": "far", "shape": [1024], "dtype": "fp32"}
{"op": "NEG", "dst": "out", "a": ")" +
         last_source + R"(", "shape": [1024], "dtype": "fp32"}
{"op": "COPY_OUT", "a": "out", "tensor": "y", "shape": [1024]}
)";
}

TEST(MachineTables, AFileAddsAMemoryAndItsPipes) {
  const TempFolder folder;
  folder.write("stage.json", with_stage);
  const Program loaded = load_program(folder.write("p.jsonl", staged_program()));
  save_program(folder.path() / "again.jsonl", loaded);
  for (const Program& program : {loaded, load_program(folder.path() / "again.jsonl")}) {
    const Result result = simulate(program, {{"x", Tensor::arange({Shape{1024}, DType::fp32})}});
    EXPECT_EQ(result.outputs.at("y").at({1023}), -1023);
    EXPECT_EQ(result.report.ub_peak_bytes, 8192);
    EXPECT_TRUE(result.report.legal());

    std::vector<std::string> pipes;
    std::vector<int64_t> starts;
    for_each_event(program, [&](const Event& event) {
      pipes.push_back(to_string(event.pipe));
      starts.push_back(event.start_cycle);
    });
    ASSERT_THAT(pipes, ElementsAre("FILL", "DRAIN", "V", "MTE3"));
    EXPECT_EQ(starts[1] - starts[0], 4096 / 64 + 100);
    EXPECT_EQ(starts[2] - starts[1], 3 + 4096 / 128 + 7);
    EXPECT_EQ(result.report.busy_cycles[result.report.pipes.back()], 3 + 4096 / 128);
  }
}

TEST(MachineTables, WhatNoPipeCanRunIsAFault) {
  const TempFolder folder;
  folder.write("stage.json", with_stage);
  const auto fault = [&](const std::string& text) {
    return message_of<Fault>([&] { time_program(load_program(folder.write("p.jsonl", text))); });
  };
  EXPECT_THAT(fault(staged_program("far")), HasSubstr("the vector unit reaches only the UB"));
  folder.write("stage.json", R"({"base": "ascend910b", "memories": {"STAGE": {"bytes": 524288}}})");
  EXPECT_THAT(fault(staged_program()), HasSubstr("no pipe from GM to STAGE"));
  folder.write("stage.json", R"({"base": "ascend910b"})");
  EXPECT_THAT(fault(staged_program()), HasSubstr("lacks"));
}

TEST(MachineTables, BadRowsAreRefused) {
  const TempFolder folder;
  const auto refusal = [&](const std::string& rows) {
    return message_of([&] { Machine::load(folder.write("m.json", R"({"base": "ascend910b", )" + rows + "}")); });
  };
  EXPECT_THAT(refusal(R"("memories": {"UB": {"bytes": 64}})"), HasSubstr("already has"));
  EXPECT_THAT(refusal(R"("memories": {"a.b": {"bytes": 64}})"), HasSubstr("can't be a name"));
  EXPECT_THAT(refusal(R"("pipes": {"P": {"from": "GM", "to": "L9", "bytes_per_cycle": 1}})"), HasSubstr("L9"));
  EXPECT_THAT(refusal(R"("pipes": {"P": {"from": "GM", "to": "UB", "bytes_per_cycle": 1}})"),
              HasSubstr("MTE2 already"));
}

}  // namespace
}  // namespace tilelab::test
