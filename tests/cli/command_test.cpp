// Runs the built command: flags, usage errors, exit codes and its two streams.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <map>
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

  /// Every file but the two that `tilelab` fills.
  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> contents;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
      const std::string name = entry.path().lexically_relative(folder.path());
      if (name != "out.txt" && name != "err.txt") contents[name] = entry.is_regular_file() ? folder.read(name) : "";
    }
    return contents;
  }

  /// Each line must be refused, with that text, before it prints or changes anything.
  void expect_refusals(const std::vector<std::pair<std::string, std::string>>& lines) {
    const auto before = files();
    for (const auto& [words, naming] : lines) {
      const Outcome outcome = tilelab(words);
      EXPECT_EQ(outcome.status, 2) << words;
      EXPECT_EQ(outcome.out, "") << words;
      EXPECT_THAT(outcome.err, HasSubstr(naming)) << words;
      ASSERT_TRUE(files() == before) << words;
    }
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
      {"run --hlep", "Did you mean \"--help\""},
      {"run pad.json --strict", "--baseline"},
      {"run pad.json --max-regress 1", "--baseline"},
      {"merge", "REPORT is missing"},
      {"sweep pad.json --shard 3/2", "--shard: \"3/2\""},
      {"ops --tile 8", "unknown flag"},
      {"machines nothing", "ascend910b"},
  };
  expect_refusals(mistakes);
}

/// An ONNX model of one Relu on a vector of fp32, in protobuf's wire format. `length` is a varint.
std::string relu_model(const std::string& length = "\x08") {
  const auto field = [](int number, const std::string& bytes) {
    return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
  };
  const std::string type = field(2, field(1, "\x08\x01" + field(2, field(1, "\x08" + length))));
  const std::string node = field(1, field(1, "x") + field(2, "y") + field(4, "Relu"));
  return "\x08\x08" + field(8, "\x10\x0d") +
         field(7, node + field(11, field(1, "x") + type) + field(12, field(1, "y") + type));
}

TEST_F(Command, AModelWithAFailedRegionIsReportedAndIsAnError) {
  folder.write("m.onnx", relu_model("\x80\x80\x40"));  // 2^20
  const Outcome outcome = tilelab("model m.onnx --tile 1048576 --json");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.out, HasSubstr(R"("complete": false)"));
  EXPECT_THAT(outcome.err, HasSubstr("m.onnx: the region Relu_0 can't be lowered"));
}

TEST_F(Command, ComparingNothingIsAnError) {
  folder.write("p.csv",
               "Type,Duration(us),Input Shapes,Input Data Types,Output Shapes,Output Data Types\n"
               "MatMul,2.500,8,FLOAT,8,FLOAT\n");
  const Outcome outcome = tilelab("compare p.csv --csv compared.csv");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("p.csv: no row can be compared"), HasSubstr("MatMul")));
  EXPECT_FALSE(files().contains("compared.csv"));
}

TEST_F(Command, NoOutputReplacesAnInput) {
  folder.write("m.onnx", relu_model());
  folder.write("chip.json", R"({"base": "ascend910b"})");
  folder.write("swept.json", R"({"base": "ascend910b"})");
  folder.write("times.csv", "op,dtype,rows,cols,cycles\nADD,fp32,1,64,30\n");
  folder.write("own.json", R"({"machine": "chip.json", "sweep": {"machine": ["swept.json"]},
      "inputs": {"x": {"shape": [64, 64], "dtype": "bf16", "data": "d/y.npy"}}, "ops": [{"op": "neg", "in": "x", "out": "y"}]})");
  folder.write("base.json", tilelab("run pad.json --json --out d").out);
  folder.write("hand.jsonl", R"({"version": 1, "machine": "chip.json", "tensors": {}})");
  ASSERT_EQ(tilelab("lower own.json --save p.jsonl").status, 0);
  std::filesystem::copy_file(TILELAB_ROLL_PLUGIN, folder.path() / "mine.so");
  std::filesystem::create_symlink("pad.json", folder.path() / "soft");
  std::filesystem::create_hard_link(folder.path() / "pad.json", folder.path() / "hard");
  std::filesystem::create_directory_symlink("d", folder.path() / "e");
  expect_refusals({{"run pad.json --html soft", "soft: --html: it would replace the experiment, pad.json"},
                   {"run pad.json --trace hard", "the experiment"},
                   {"run pad.json --trace new/../pad.json", "the experiment"},
                   {"run pad.json --expect y=d/y.npy --out e", "--out: it would replace the dump of \"y\""},
                   {"run pad.json --input x=d/y.npy --out d", "the data of \"x\""},
                   {"run pad.json --baseline base.json --html base.json", "would replace"},
                   {"run pad.json --plugin mine.so --trace mine.so", "would replace"},
                   {"run own.json --out d", "the data of \"x\""},
                   {"run own.json --html chip.json", "a machine file"},
                   {"lower pad.json --save pad.json", "the experiment"},
                   {"replay p.jsonl --html p.jsonl", "the program"},
                   {"replay p.jsonl --out d", "the data of \"x\""},
                   {"replay hand.jsonl --trace chip.json", "a machine file"},
                   {"sweep own.json --csv swept.json", "a machine file"},
                   {"merge base.json --html base.json", "a shard's report"},
                   {"tune m.onnx --save m.onnx", "the model"},
                   {"tune pad.json --html pad.json --save pad.json", "the experiment"},
                   {"tune pad.json --machine chip.json --save chip.json", "a machine file"},
                   {"import m.onnx --save ./m.onnx", "the model"},
                   {"calibrate times.csv --save times.csv", "the measurements"},
                   {"calibrate times.csv --machine chip.json --save chip.json", "a machine file"}});
  EXPECT_EQ(tilelab("tune pad.json --tile 16,16 --save pad.json").status, 0);
  EXPECT_THAT(folder.read("pad.json"), HasSubstr("buffers"));
}

TEST_F(Command, OutputsAreDistinctAndWritableBeforeTheWorkStarts) {
  std::filesystem::create_symlink("new", folder.path() / "dangling");
  std::filesystem::create_directory(folder.path() / "d");
  expect_refusals({{"run pad.json --trace new --html ./new", "which --trace writes"},
                   {"run pad.json --trace new --html dangling", "which --trace writes"},
                   {"run pad.json --out new --html new/y.npy", "which --out writes"},
                   {"run pad.json --out new --html new", "it is the folder of"},
                   {"run pad.json --trace new --html new/page.html", "its folder would be"},
                   {"run suite.json --trace t.json --html t.idle.json", "which --trace writes"},
                   {"tune pad.json --html new --save new", "which --html writes"},
                   {"sweep pad.json --csv new --html new", "which --csv writes"},
                   {"run pad.json --out new --html d", "--html: can't write"},
                   {"sweep pad.json --csv pad.json/a/b.csv", "--csv: can't write"},
                   {"lower pad.json --save new/", "is a folder"}});
  EXPECT_EQ(tilelab("run pad.json --trace /dev/null --html /dev/null").status, 0);
}

TEST_F(Command, TheLibrariesErrorsNameItsFlags) {
  folder.write("free.json", R"({"cases": [{"inputs": {"x": {"shape": ["h", 4096], "dtype": "fp32"}},
      "ops": [{"op": "neg", "in": "x", "out": "n"}, {"op": "abs", "in": "n", "out": "y"}]}]})");
  EXPECT_THAT(tilelab("run free.json --json").out, HasSubstr("or with --set h=N"));
  EXPECT_THAT(tilelab("run free.json --json --set h=64 --tile 64,4096").out, HasSubstr("--tile (for cases[0]): "));
  EXPECT_THAT(tilelab("run free.json --set h=1 --explain n[0,0]").err, HasSubstr("add --no-fuse"));
  EXPECT_THAT(tilelab("run free.json --case b").err, HasSubstr("--case: "));
  EXPECT_THAT(tilelab("run free.json --input w=w.npy").err, HasSubstr("--input: "));
}

TEST_F(Command, AStrictBaselineFailsForACaseOnOneSide) {
  folder.write("base.json", tilelab("run pad.json --json").out);
  folder.write("renamed.json", folder.read("pad.json"));
  EXPECT_EQ(tilelab("run pad.json --baseline base.json --strict").status, 0);
  EXPECT_EQ(tilelab("run renamed.json --baseline base.json").status, 1);
  folder.write("more.json", R"({"cases": [{"name": "pad"}, {"name": "new"}], )" + folder.read("pad.json").substr(1));
  EXPECT_EQ(tilelab("run more.json --baseline base.json").status, 0);
  const Outcome strict = tilelab("run more.json --baseline base.json --strict --json");
  EXPECT_EQ(strict.status, 1);
  EXPECT_THAT(strict.out, HasSubstr("\"failed\": true"));
  EXPECT_THAT(strict.err, HasSubstr("Only one side has 1 case"));
}

TEST_F(Command, ExpectSaysWhichValueIsWhose) {
  folder.write("ones.bin", std::string(64 * 64 * 2, '\1'));
  const Outcome outcome = tilelab("run pad.json --expect y=ones.bin");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("hold [^ ]+ in the dump:\n +index +simulated +in the dump"));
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

TEST_F(Command, ASweepThatVerifiedNothingFails) {
  const std::string unfit = "sweep pad.json --set h=40000 --tile 40000,64";
  EXPECT_EQ(tilelab(unfit).status, 0);
  const Outcome outcome = tilelab(unfit + " --verify");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("checked nothing"));
}

TEST_F(Command, ASignalLeavesNoTemporaryFile) {
  const auto before = files();
  for (const int signal : {SIGTERM, SIGHUP}) {
    const auto handler = std::signal(signal, SIG_DFL);  // the command would inherit nohup's choice
    const Outcome outcome = tilelab(
        "run pad.json --timing-only --tile 1,1 --set h=40000 --trace t.json & "
        "until [ -n \"$(find . -name '*.tmp' -size +0)\" ] || ! kill -0 $!; do :; done; kill -" +
        std::to_string(signal) + " $!; wait $!");
    std::signal(signal, handler);
    EXPECT_EQ(outcome.status, 128 + signal);
    EXPECT_TRUE(files() == before);
  }
}

TEST_F(Command, SaysWhenItsOutputCannotBeWritten) {
  const Outcome full = tilelab("ops >/dev/full");
  EXPECT_EQ(full.status, 2);
  EXPECT_THAT(full.err, HasSubstr("standard output"));
  EXPECT_THAT(tilelab("lower pad.json --all --tile 1,1 --set h=400 | head -c 1").err, HasSubstr("standard output"));
}

}  // namespace
}  // namespace tilelab::test
