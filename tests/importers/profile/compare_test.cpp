// Reading a chip's profile, and comparing its kernels with our predictions.
#include <gmock/gmock.h>

#include <random>
#include <tilelab/error.hpp>

#include "helpers/support.hpp"
#include "profile/profile.hpp"
#include "report/csv_writer.hpp"
#include "support/text.hpp"

namespace tilelab::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

struct ProfileLine {
  std::string type;
  std::string shapes;
  std::string dtypes;
  std::string result;
  std::string result_dtype = "FLOAT";
  std::string time = "50";
  std::string cores = "48";
  std::string format = "ND";
  std::string result_format = "ND";
};

ProfileComparison compare_lines(const std::vector<ProfileLine>& lines, const Overrides& overrides = {}) {
  std::string text =
      "OP Type,Task Duration(us),Block Num,Input Shapes,Input Data Types,Input Formats,Output Shapes,Output Data "
      "Types,Output Formats\n";
  for (const ProfileLine& line : lines) {
    text += line.type + "," + line.time + "," + line.cores + R"(,""")" + line.shapes + R"(""",)" + line.dtypes + "," +
            line.format + R"(,""")" + line.result + R"(""",)" + line.result_dtype + "," + line.result_format + "\n";
  }
  const TempFolder folder;
  return compare_profile(folder.write("profile.csv", text), overrides, {.threads = 1});
}

const std::vector<ProfileLine>& expressible_lines() {
  static const std::vector<ProfileLine> lines = {
      {"AddV2", "8,64;64", "FLOAT;DT_BF16", "8,64"},
      {"Muls", "8,64", "FLOAT", "8,64"},
      {"RealDiv", ";", "FLOAT;FLOAT", ""},
      {"Pow", "8,64;", "FLOAT;FLOAT", "8,64"},
      {"AddN", "8;8;8", "FLOAT;FLOAT;FLOAT", "8"},
      {"Axpy", "8;8", "FLOAT;FLOAT", "8"},
      {"ClipByValueV2", "8;;", "FLOAT;FLOAT;FLOAT", "8"},
      {"Less", "8,64;", "INT64;INT32", "8,64", "BOOL"},
      {"LogicalAnd", "8;8", "BOOL;BOOL", "8", "BOOL"},
      {"SelectV2", "8,1;8,64;", "BOOL;FLOAT;FLOAT", "8,64"},
      {"MaskedFill", "8,64;1,64;", "FLOAT;BOOL;FLOAT", "8,64"},
      {"TensorMove", "8,64", "FLOAT", "8,64"},
      {"Fill", "2;", "INT64;FLOAT", "8,64"},
      {"OnesLike", "1", "FLOAT", "1"},
      {"Slice", "8,64;2;2", "INT64;INT64;INT64", "4,64", "INT64"},
      {"Transpose", "1,64;2", "BOOL;INT64", "64,1", "BOOL"},
      {"PadV3", "8,64;4;", "FLOAT;INT32;DT_UNDEFINED", "9,66"},
      {"MirrorPad", "8,64;2,2", "FLOAT;INT32", "10,66"},
      {"StridedSliceD", "8,25", "FLOAT", "8"},
      {"ConcatV2D", "8,64;8,32", "FLOAT;FLOAT", "8,96"},
      {"Pack", "8,64;8,64", "FLOAT;FLOAT", "8,2,64"},
      {"ReduceMean", "4,8,64;1", "FLOAT;INT64", "4,1,64"},
      {"ReduceMaxD", "8,64", "FLOAT", "1"},
      {"SoftmaxV2", "8,64", "FLOAT16", "8,64"},
      {"LayerNormV4", "8,64;1;64;64", "FLOAT16;INT32;FLOAT;FLOAT", "8,64;8,1;8,1", "FLOAT16;FLOAT;FLOAT"},
      {"RmsNorm", "8,64;64", "DT_BF16;FLOAT", "8,64;8,1", "DT_BF16;FLOAT"},
      {"AddRmsNorm", "8,64;8,64;64", "FLOAT;FLOAT;FLOAT", "8,64;8,1;8,64", "FLOAT;FLOAT;FLOAT"},
      {"GeluV2", "8,64", "FLOAT", "8,64"},
      {"SwiGlu", "8,128", "DT_BF16", "8,64", "DT_BF16"},
      {"MatMulV3", "64,32;48,32", "DT_BF16;DT_BF16", "64,48", "DT_BF16"},
      {"BatchMatMulV2", "2,32,64;2,2,2,16,16", "FLOAT16;FLOAT16", "2,64,32", "FLOAT16", "9", "4", "ND;FRACTAL_NZ"},
      {"Conv2D", "2,2,9,9,16;18,2,16,16", "FLOAT16;FLOAT16", "2,2,5,5,16", "FLOAT16", "9", "4", "NC1HWC0;FRACTAL_Z",
       "NC1HWC0"},
      {"Conv2DBackpropInput", "4;8,4,3,3;2,8,9,9", "INT32;FLOAT;FLOAT", "2,4,9,9"},
      {"Conv2DBackpropFilter", "2,4,9,9;4;2,8,9,9", "FLOAT;INT32;FLOAT", "8,4,3,3"},
      {"FlashAttentionScore", "64,1,256;64,1,128;64,1,128;64,64", "DT_BF16;DT_BF16;DT_BF16;BOOL", "1,4,64,8;64,1,256",
       "FLOAT;DT_BF16"},
      {"FlashAttentionScoreGrad", "1,4,64,32;1,4,64,32;1,4,64,32;1,4,64,8", "DT_BF16;DT_BF16;DT_BF16;FLOAT",
       "1,4,64,32", "DT_BF16"},
      {"TransData", "2,20,9,9", "FLOAT16", "2,2,9,9,16", "FLOAT16", "9", "4", "NCHW", "NC1HWC0"},
      {"MaxPoolV3", "2,4,9,9", "FLOAT", "2,4,4,4"},
      {"GatherV2", "64,32;64;1", "FLOAT;INT64;INT64", "64,32"},
      {"Conv2D", "2,9,9,16;8,3,3,16", "FLOAT16;FLOAT16", "2,9,9,8", "FLOAT16", "9", "4", "NHWC;NHWC", "NHWC"},
      {"GatherV2", "100,64;2,8;1", "FLOAT;INT64;INT64", "2,8,64"},
      {"ApplyAdamWV2", "64;64;64;64;", "FLOAT;FLOAT;FLOAT;FLOAT;FLOAT", "64;64;64", "FLOAT;FLOAT;FLOAT"},
      {"ForeachAddList", "64;8;64;8", "FLOAT;FLOAT;FLOAT;FLOAT", "64;8", "FLOAT;FLOAT"},
      {"RmsNormGrad", "8,64;8,64;8,1;64", "DT_BF16;DT_BF16;FLOAT;DT_BF16", "8,64;64", "DT_BF16;FLOAT"},
      {"SwiGluGrad", "8,64;8,128", "DT_BF16;DT_BF16", "8,128", "DT_BF16"},
  };
  return lines;
}

TEST(CompareProfile, TimesTheUsualTypes) {
  for (const ProfileLine& line : expressible_lines()) {
    const auto comparison = compare_lines({line});
    ASSERT_EQ(comparison.kernels.size(), 1) << line.type << ": " << comparison.left_out.at(0).reason;
    EXPECT_GT(comparison.kernels[0].warm_us, 0) << line.type;
    EXPECT_GE(comparison.kernels[0].cold_us, comparison.kernels[0].warm_us) << line.type;
  }
}

TEST(CompareProfile, MergesEqualRowsAndRanksByTheSaving) {
  const auto relu = [](const char* time) { return ProfileLine{"Relu", "64", "FLOAT", "64", "FLOAT", time}; };
  const auto comparison = compare_lines({{"Abs", "64", "FLOAT", "64"}, relu("900"), relu("30"), relu("40")});
  ASSERT_EQ(comparison.kernels.size(), 2);
  const ComparedKernel& first = comparison.kernels[0];
  EXPECT_EQ(first.count, 3);
  EXPECT_EQ(first.measured_us, 40);
  EXPECT_DOUBLE_EQ(first.saving_us(), 3 * (40 - first.predicted_us));
  EXPECT_NEAR(comparison.errors.value().cold, 1 - (first.cold_us / 40 + comparison.kernels[1].cold_us / 50) / 2, 1e-9);
}

TEST(CompareProfile, MergesTheSpellingsOfADType) {
  std::vector<ProfileLine> lines;
  for (const char* dtype : {"FLOAT16", "DT_FLOAT16", "float16", "DT_BF16", "BFLOAT16", "DOUBLE", "DT_DOUBLE"})
    lines.push_back({"Abs", "64", dtype, "64", dtype});
  const auto comparison = compare_lines(lines);
  std::vector<std::pair<std::string, int64_t>> counts;
  for (const auto& kernel : comparison.kernels) counts.emplace_back(kernel.signature.inputs.at(0).dtype, kernel.count);
  EXPECT_THAT(counts, ElementsAre(Pair("fp16", 3), Pair("bf16", 2)));
  ASSERT_EQ(comparison.left_out.size(), 1);
  EXPECT_EQ(comparison.left_out[0].count, 2);
}

TEST(CompareProfile, ThreeDecimalsAreDecimals) {
  EXPECT_EQ(compare_lines({{"Abs", "64", "FLOAT", "64", "FLOAT", "6.700"}}).kernels.at(0).measured_us, 6.7);
  const std::string head = "Type;Duration(us);Input Shapes;Input Data Types;Output Shapes;Output Data Types\n";
  for (const std::string time : {"6.700", "6,700"})
    EXPECT_EQ(internal::read_profile(head + "Abs;" + time + ";8;FLOAT;8;FLOAT").at(0).time_us, 6.7);
  EXPECT_THAT(message_of([] {
                compare_lines({{"Abs", "64", "FLOAT", "64", "FLOAT", "\"6,700\""}});
              }),
              HasSubstr("line 2: the duration \"6,700\" could be 6700 or 6.7"));
}

TEST(CompareProfile, MatchesTypesInAnyLetterCase) {
  for (const ProfileLine& line : expressible_lines()) {
    std::vector<ProfileLine> lines = {line, line};
    lines[0].type = internal::lower_case(line.type);
    lines[1].type = internal::upper_case(line.type);
    const auto comparison = compare_lines(lines);
    ASSERT_EQ(comparison.kernels.size(), 1) << line.type;
    EXPECT_EQ(comparison.kernels[0].count, 2) << line.type;
    EXPECT_EQ(comparison.kernels[0].cold_us, compare_lines({line}).kernels.at(0).cold_us) << line.type;
  }
}

TEST(CompareProfile, TimesTheSecondOutputOfGeGlu) {
  const auto time_us = [](const char* results, const char* dtypes) {
    return compare_lines({{"GeGluV2", "4096,8192", "FLOAT", results, dtypes}}).kernels.at(0).cold_us;
  };
  // It moves four halves of the input in place of three.
  EXPECT_GT(time_us("4096,4096;4096,4096", "FLOAT;FLOAT"), 1.15 * time_us("4096,4096", "FLOAT"));
}

TEST(CompareProfile, ANameThatStartsLikeANumberStaysTextInTheCsv) {
  const TempFolder folder;
  internal::save_comparison_csv(folder.path() / "compared.csv",
                                compare_lines({{"+1", "8", "FLOAT", "8"}, {"-1", "8", "FLOAT", "8"}}));
  EXPECT_THAT(folder.read("compared.csv"), testing::AllOf(HasSubstr("\n'+1,"), HasSubstr("\n'-1,")));
  EXPECT_EQ(internal::CsvCell(-1).written, "-1");
}

TEST(CompareProfile, MarksWhatItGuesses) {
  const auto guessed = [](const ProfileLine& line) { return compare_lines({line}).kernels.at(0).guessed; };
  EXPECT_THAT(guessed({"Transpose", "2,8,8;3", "FLOAT;INT64", "2,8,8"}), ElementsAre("axes=[0, 2, 1]"));
  EXPECT_THAT(guessed({"ReduceSum", "4,8,16;1", "FLOAT;INT64", "4,16"}), ElementsAre("axes=[1]"));
  EXPECT_THAT(guessed({"Exp", "8", "FLOAT", "8"}), IsEmpty());
}

TEST(CompareProfile, MarksAPredictionThatTheChipCouldNotRun) {
  const auto comparison =
      compare_lines({{"Add", "64;64", "INT8;INT8", "64", "INT8", "90"}, {"Mul", "64;64", "FLOAT;FLOAT", "64"}});
  EXPECT_THAT(comparison.kernels.at(0).violations, ElementsAre(HasSubstr("no ADD in int8")));
  EXPECT_THAT(comparison.kernels.at(1).violations, IsEmpty());
  EXPECT_THAT(to_text(comparison), testing::ContainsRegex("ILLEGAL +int8.* legal +fp32.*for 1 kernel.*no ADD in int8"));
  EXPECT_THAT(to_json(comparison), testing::ContainsRegex(R"("legal": false.*"legal": true)"));

  const TempFolder folder;
  internal::save_comparison_csv(folder.path() / "compared.csv", comparison);
  EXPECT_THAT(folder.read("compared.csv"), testing::ContainsRegex(",legal,.*Add,.*,false,.*Mul,.*,true"));
}

TEST(CompareProfile, SaysWhyARowIsLeftOut) {
  const auto reason = [](const ProfileLine& line) { return compare_lines({line}).left_out.at(0).reason; };
  EXPECT_THAT(reason({"Abs", "8", "DOUBLE", "8", "DOUBLE"}), HasSubstr("DOUBLE"));
  EXPECT_THAT(reason({"UpgradeKernel", "8", "FLOAT", "8"}), HasSubstr("no graph"));
  EXPECT_THAT(reason({"MatMul", "512,512;512,512", "FLOAT;FLOAT", "7,9"}), HasSubstr("don't suit"));
  EXPECT_THAT(reason({"ConvolutionBackward", "8", "FLOAT", "8"}), HasSubstr("product"));
  EXPECT_THAT(reason({"Abs", "8", "FLOAT", "9"}), HasSubstr("result's shape"));
  EXPECT_THAT(reason({"Abs", "8", "FLOAT", "8", "FLOAT", "N/A"}), HasSubstr("duration"));
}

TEST(CompareProfile, WarnsOfAnotherChipsCoreCount) {
  const auto warnings = [](const char* shape, const char* cores) {
    return compare_lines({{"Abs", shape, "FLOAT", shape, "FLOAT", "9", cores}}, {.machine = Machine()}).warnings;
  };
  EXPECT_THAT(warnings("1024,1024", "40"), ElementsAre(HasSubstr("ascend910b3")));
  EXPECT_THAT(warnings("1024,1024", "40.0"), ElementsAre(HasSubstr("ascend910b3")));
  EXPECT_THAT(warnings("1024,1024", "48"), IsEmpty());
  EXPECT_THAT(warnings("64", "1"), IsEmpty());
}

TEST(CompareProfile, OneRowOnOtherCoresDoesNotSetThePrediction) {
  const auto on = [](const char* cores) {
    return ProfileLine{"Abs", "4000000", "FLOAT", "4000000", "FLOAT", "9", cores};
  };
  EXPECT_EQ(compare_lines({on("1"), on("48"), on("48")}).kernels.at(0).predicted_us,
            compare_lines({on("48"), on("48"), on("48")}).kernels.at(0).predicted_us);
}

TEST(CompareProfile, ReadsTheMachineFromCoresAndClock) {
  const auto machine_at = [](int megahertz) {
    const TempFolder folder;
    const std::string text =
        "Type,Duration(us),Block Dim,Input Shapes,Input Data Types,Output Shapes,Output Data Types,aiv_time(us),"
        "aiv_total_cycles\nAbs,12,40,1000000,FLOAT,1000000,FLOAT,10," +
        std::to_string(400 * megahertz);
    return compare_profile(folder.write("p.csv", text)).machine;
  };
  for (const char* name : {"ascend910b3", "ascend910b4"})
    EXPECT_EQ(machine_at(static_cast<int>(Machine::named(name).clock_mhz())), name);
}

TEST(CompareProfile, PredictsFromWhatTheRowsBeforeLeaveInTheL2) {
  const auto after = [](const std::string& shape) {
    const ProfileLine maker{"Neg", shape, "FLOAT", shape};
    const auto kernels = compare_lines({maker, maker, {"Abs", "4096,2048", "FLOAT", "4096,2048"}}).kernels;
    return std::ranges::find(kernels, "Abs", [](const auto& kernel) { return kernel.signature.type; })->predicted_us;
  };
  EXPECT_LT(after("4096,2048"), 0.6 * after("64"));
}

TEST(CompareProfile, RefusesAProfileWithoutShapes) {
  EXPECT_THAT([] { internal::read_profile("Type,Duration(us)\nAdd,2\n"); },
              ::testing::ThrowsMessage<Error>(HasSubstr("shapes")));
}

TEST(CompareProfileProperty, NoRowIsLost) {
  const std::vector<std::string> junk = {"", "N/A", "0", "-1", "3;", ";;", "7", "MatMul", "99999999999999"};
  constexpr std::array fields = {&ProfileLine::type,   &ProfileLine::shapes, &ProfileLine::dtypes,
                                 &ProfileLine::result, &ProfileLine::time,   &ProfileLine::format};
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    std::mt19937_64 random(seed);
    const auto pick = [&](const auto& items) { return items[random() % items.size()]; };
    std::vector<ProfileLine> lines(40);
    for (ProfileLine& line : lines) {
      line = pick(expressible_lines());
      const auto field = pick(fields);
      if (random() % 3 != 0) line.*field = random() % 2 == 0 ? pick(junk) : pick(expressible_lines()).type;
      if (random() % 3 == 0) line.type = pick(expressible_lines()).type;
    }
    const auto comparison = compare_lines(lines);
    int64_t count = 0;
    for (const auto& kernel : comparison.kernels) count += kernel.count;
    for (const auto& entry : comparison.left_out) count += entry.count;
    EXPECT_EQ(count, std::ssize(lines)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tilelab::test
