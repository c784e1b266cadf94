// Runs the built command: flags, usage errors, exit codes and its two streams.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>

#include "helpers/support.hpp"
#include "support/json_reader.hpp"

namespace tilelab::test {
namespace {

using internal::Field;
using internal::Json;
using ::testing::AllOf;
using ::testing::HasSubstr;

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

class Command : public ::testing::Test {
 protected:
  Command() {
    folder.write("pad.json", R"({"symbols": {"h": 40}, "inputs": {"x": {"shape": ["h", 40], "dtype": "bf16"}},
        "ops": [{"op": "pad", "in": "x", "out": "y", "pads": [0, 24, 0, 24]}], "schedule": {"tile": [16, 16]}})");
    folder.write("suite.json", R"({"inputs": {"x": {"shape": [4], "dtype": "fp32"}}, "cases": [
        {"name": "bad", "ops": [{"op": "pad", "in": "x", "out": "y", "pads": [0, -9]}]},
        {"name": "idle", "ops": [{"op": "fillpad", "in": "x", "out": "y"}]}]})");
  }

  /// `words` is shell text, run in the folder.
  Outcome tilelab(const std::string& words) {
    const std::string line =
        "cd '" + folder.path().string() + "' && { '" TILELAB_COMMAND "' " + words + "; } >out.txt 2>err.txt";
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), folder.read("out.txt"), folder.read("err.txt")};
  }

  TempFolder folder;
};

TEST_F(Command, AnswersHelpAndVersion) {
  EXPECT_THAT(tilelab("--help").out, AllOf(HasSubstr("run"), HasSubstr("machines")));
  EXPECT_THAT(tilelab("run --help").out, HasSubstr("--tile"));
  EXPECT_THAT(tilelab("--version").out, ::testing::MatchesRegex("tilelab [0-9.]+\n"));
}

TEST_F(Command, RunsQuietlyUnlessVerbose) {
  const Outcome quiet = tilelab("run pad.json");
  EXPECT_EQ(quiet.status, 0);
  EXPECT_EQ(quiet.err, "");
  EXPECT_THAT(quiet.out, AllOf(HasSubstr("cycles"), HasSubstr("7 VEC_DUP"), HasSubstr("y: bf16 [64, 64], verified")));
  const Outcome verbose = tilelab("run pad.json -v");
  EXPECT_EQ(verbose.out, quiet.out);
  EXPECT_THAT(verbose.err, HasSubstr("pad: lowering"));
}

TEST_F(Command, FlagsReachTheRunAndLeaveTheFileItsPlace) {
  const Outcome outcome = tilelab("run --tile 8x32 --cores 2 --buffers=1 --case pad --set h=8 pad.json --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json document = internal::parse_json(outcome.out);
  const Field report = Field(document)["cases"].items().at(0);
  const Field kernel = report["kernels"].items().at(0);
  EXPECT_EQ(report["outputs"]["y"]["shape"].dims(), (Dims{8 + 24, 40 + 24}));
  EXPECT_EQ(kernel["tile"].dims(), (Dims{8, 32}));
  EXPECT_EQ(kernel["cores"].integer(), 2);
  EXPECT_EQ(kernel["buffers"].integer(), 1);
}

TEST_F(Command, RefusesBadUsage) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"", "name a command"},
      {"lowr pad.json", "Did you mean \"lower\""},
      {"--json", "needs a command"},
      {"run", "FILE is missing"},
      {"run absent.json", "absent.json"},
      {"run pad.json suite.json", "one argument too many"},
      {"run pad.json --bufers 2", "Did you mean \"--buffers\""},
      {"run pad.json --tile 8,,8", "64x128"},
      {"run pad.json --tile", "--tile"},
      {"run pad.json --out --json", "--out: its value is missing"},
      {"run pad.json --cores two", "--cores: \"two\""},
      {"run pad.json --cores 0", "from 1 to"},
      {"run pad.json --cores 1 --cores 2", "more than once"},
      {"run pad.json --set h", "h=100"},
      {"run pad.json --set h=1 --set h=2", "twice"},
      {"run pad.json --input x", "x=x.npy"},
      {"run pad.json --cache hot", "warm"},
      {"run pad.json --out o --timing-only", "--timing-only"},
      {"run pad.json --padded", "--out"},
      {"machines nothing", "ascend910b"},
  };
  for (const auto& [words, naming] : mistakes) {
    const Outcome outcome = tilelab(words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_EQ(outcome.out, "") << words;
    EXPECT_THAT(outcome.err, HasSubstr(naming)) << words;
  }
}

TEST_F(Command, ASuiteReportsItsErrorsAndWarningsInBothStreams) {
  const Outcome outcome = tilelab("run suite.json --json");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("error: suite.json: cases[0].ops[0].pads"), HasSubstr("warning: idle")));
  const Json document = internal::parse_json(outcome.out);
  const auto cases = Field(document)["cases"].items();
  EXPECT_THAT(cases.at(0)["error"].string(), HasSubstr("-9"));
  EXPECT_EQ(cases.at(1)["warnings"].items().size(), 1U);
  EXPECT_EQ(tilelab("run suite.json --case idle").status, 0);
}

TEST_F(Command, Lists) {
  EXPECT_THAT(tilelab("lower pad.json").out, AllOf(HasSubstr("COPY_IN"), HasSubstr("PAD"), HasSubstr("UB buffer")));
  EXPECT_THAT(tilelab("ops").out, AllOf(HasSubstr("fillpad"), HasSubstr("default constant")));
  EXPECT_THAT(tilelab("machines").out, HasSubstr("ascend910b"));
  for (const std::string list : {"ops", "machines"}) {
    const Json document = internal::parse_json(tilelab(list + " --json").out);
    EXPECT_TRUE(Field(document)[list].items().at(0)["name"].is_string());
  }
}

TEST_F(Command, APrintedMachineIsAMachineFile) {
  folder.write("copy.json", tilelab("machines ascend910b").out);
  const Outcome outcome = tilelab("run pad.json --machine copy.json");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, tilelab("run pad.json").out);
}

TEST_F(Command, LoadsPluginsFromTheCurrentFolder) {
  std::filesystem::copy_file(TILELAB_ROLL_PLUGIN, folder.path() / "mine.so");
  const std::string file = " '" TILELAB_SOURCE_DIR "/examples/plugin/roll.json'";
  EXPECT_THAT(tilelab("ops --plugin mine.so").out, AllOf(HasSubstr("roll"), HasSubstr("fillpad")));
  EXPECT_THAT(tilelab("lower --plugin mine.so" + file).out, HasSubstr("COPY_IN"));
  EXPECT_THAT(tilelab("run --plugin mine.so" + file).out, HasSubstr("y: fp16 [1, 56, 56, 96], verified"));
  const Outcome second = tilelab("run pad.json --plugin mine.so --plugin absent.so");
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("absent.so: there is no such file"));
}

TEST_F(Command, SaysWhenItsOutputCannotBeWritten) {
  const Outcome full = tilelab("ops >/dev/full");
  EXPECT_EQ(full.status, 2);
  EXPECT_THAT(full.err, HasSubstr("standard output"));
  EXPECT_THAT(tilelab("lower pad.json --all --tile 1,1 --set h=400 | head -c 1").err, HasSubstr("standard output"));
}

}  // namespace
}  // namespace tilelab::test
