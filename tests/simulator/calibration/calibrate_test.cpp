// Fitting a machine to measurements, and reading their CSV.
#include <gmock/gmock.h>

#include <map>
#include <random>
#include <tilelab/calibrate.hpp>
#include <tilelab/error.hpp>
#include <tilelab/lower.hpp>
#include <tilelab/simulate.hpp>

#include "helpers/graphs.hpp"
#include "helpers/round_machine.hpp"
#include "support/encoding.hpp"

namespace tilelab {
namespace {

std::vector<Measurement> sheet_rows(const std::string& rows) {
  return parse_measurements("op,dtype,rows,cols,cycles,out_dtype,stride,offset,cores\n" + rows).rows;
}

std::string sheet_refusal(const std::string& text) {
  try {
    parse_measurements(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

/// Rows of a chip whose costs are the formulas below, each off by up to 2%.
std::vector<Measurement> noisy_rows(unsigned seed, double gb_per_s) {
  std::mt19937 random(seed);
  std::vector<Measurement> rows;
  const auto add = [&](Measurement row, double cycles) {
    row.cycles = cycles * std::uniform_real_distribution(0.98, 1.02)(random);
    rows.push_back(row);
  };
  for (const int64_t height : {2, 4, 8, 16, 32, 64, 128, 256}) {
    const auto count = static_cast<double>(height);
    add({.opcode = Opcode::ADD, .rows = height, .cols = 64}, 40 + 3 * count);
    add({.opcode = Opcode::EXP, .rows = height, .cols = 64}, 50 + 0.05 * 64 * count);
    const double link = 5 + count * 512 / 20;
    const double shared = count * 512 * 16 / gb_per_s;
    add({.opcode = Opcode::COPY_IN, .rows = height, .cols = 128}, 300 + link);
    add({.opcode = Opcode::COPY_IN, .rows = height, .cols = 128, .cache = Cache::warm}, 300 + 5 + count * 512 / 50);
    add({.opcode = Opcode::COPY_IN, .rows = height, .cols = 128, .stride = 256}, 300 + count * (5 + 512.0 / 20));
    add({.opcode = Opcode::COPY_IN, .rows = height, .cols = 128, .cores = 16}, 300 + std::max(link, shared));
  }
  return rows;
}

TEST(Calibrate, RecoversKnownParametersFromNoisyRows) {
  const std::map<std::string, double> truth = {{"instructions.ADD.startup", 40},
                                               {"instructions.ADD.per_repeat", 3},
                                               {"instructions.EXP.startup", 50},
                                               {"instructions.EXP.per_element", 0.05},
                                               {"load.latency", 300},
                                               {"load.l2_bytes_per_cycle", 50},
                                               {"load.bytes_per_cycle", 20},
                                               {"memory_gb_per_s", 100}};
  for (unsigned seed = 0; seed < 10; ++seed) {
    const Calibration fit = fit_machine(test::round_machine().with("load.per_burst", 2), noisy_rows(seed, 100));
    EXPECT_NEAR(fit.machine.get("load.per_burst").value, 5, 1);
    EXPECT_LT(fit.mean_error, 0.02);
    for (const auto& [key, value] : truth) {
      EXPECT_NEAR(fit.machine.get(key).value / value, 1, 0.06) << key << ", seed " << seed;
      EXPECT_EQ(fit.machine.get(key).source, Source::measured);
    }
  }
}

TEST(Calibrate, LeavesABandwidthThatBindsNoRow) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    EXPECT_EQ(fit_machine(test::round_machine(), noisy_rows(seed, 1e4)).machine.get("memory_gb_per_s").value, 1e6);
  }
}

TEST(Calibrate, NearlyEqualTilesDetermineOnlyTheRate) {
  const Machine start;
  const Calibration fit = fit_machine(start, sheet_rows("NEG,fp32,64,64,200\nNEG,fp32,65,64,190"));
  EXPECT_THAT(fit.left_alone, testing::ElementsAre("instructions.NEG.startup"));
  for (const std::string& key : start.keys()) {
    if (key == "instructions.NEG.per_repeat") continue;
    EXPECT_EQ(fit.machine.get(key).value, start.get(key).value) << key;
    EXPECT_EQ(fit.machine.get(key).source, start.get(key).source) << key;
  }
  EXPECT_LT(fit.max_error, 0.04);
}

TEST(Calibrate, StaysInRange) {
  const Calibration fit = fit_machine(Machine(), sheet_rows("ADD,fp32,8,64,10\nADD,fp32,64,64,500"));
  EXPECT_EQ(fit.machine.get("instructions.ADD.startup").value, 0);
}

TEST(Calibrate, PredictsTheCyclesOfARunOfOneTile) {
  for (const std::string cache : {"cold", "warm"}) {
    const Machine machine = Machine().with("l2_write_lag", 0);
    const Report report = time_program(lower(test::pad_graph({{24, 128}, DType::fp16}, {0, 0}), {.tile = {24, 128}},
                                             machine, {.cache = parse_cache(cache)}));
    const std::string sheet = "op,dtype,rows,cols,cycles,cache\nCOPY,fp16,24,128,1\nCOPY_IN,fp16,24,128,1," + cache +
                              "\nCOPY_OUT,fp16,24,128,1," + cache;
    int64_t cycles = report.kernels.at(0).breakdown[Pipe::V].launch;
    for (const Calibration::Row& row : check_machine(machine, parse_measurements(sheet).rows).rows)
      cycles += row.predicted;
    EXPECT_NEAR(static_cast<double>(cycles), static_cast<double>(report.cycles), 3) << cache;  // the run rounds twice
  }
}

TEST(Calibrate, WarnsOfARowThatCannotFitTheUb) {
  EXPECT_THAT(check_machine(Machine(), sheet_rows("COPY_IN,fp32,1,49152,900\nADD,fp32,256,256,2000")).warnings,
              testing::ElementsAre(testing::HasSubstr("row 2: ADD of 256 x 256 fp32 needs 524,288 bytes")));
}

TEST(MeasurementFile, TakesEveryOpcodeAndItsSpellings) {
  for (const OpcodeInfo& kind : all_opcodes()) {
    if (kind.opcode == Opcode::MMAD || kind.opcode == Opcode::IMG2COL) continue;
    const Calibration fit = fit_machine(
        Machine(), sheet_rows(std::string(kind.name) + (kind.form == Form::iota ? ",int32" : ",fp32") + ",64,64,2000"));
    EXPECT_EQ(fit.rows[0].measured.opcode, kind.opcode);
    EXPECT_EQ(fit.rows[0].predicted, 2000) << kind.name;
  }
  const auto rows = sheet_rows("tmaxs,fp32,1,8,9\nRowSum,fp32,1,8,9\nMIN,fp32,1,8,9");
  EXPECT_TRUE(rows[0].opcode == Opcode::MAXIMUM && rows[0].with_number);
  EXPECT_EQ(rows[1].opcode, Opcode::ROW_SUM);
  EXPECT_TRUE(rows[2].opcode == Opcode::MINIMUM && !rows[2].with_number);
}

TEST(MeasurementFile, FitsTheCube) {
  const std::string text =
      "op,dtype,rows,cols,depth,cycles\nMMAD,fp16,16,16,16,52\nMMAD,fp16,64,64,64,178\nMMAD,fp16,128,256,64,1074";
  const Machine fitted = fit_machine(Machine(), parse_measurements(text).rows).machine;
  EXPECT_NEAR(fitted.get("instructions.MMAD.per_repeat").value, 2, 0.01);
  EXPECT_NEAR(fitted.get("instructions.MMAD.startup").value, 50, 0.5);
}

TEST(MeasurementFile, ReadsWhatSpreadsheetsSave) {
  std::string utf16 = "\xFF\xFE";
  for (const char letter : std::string("op\tdtype\trows\tcols\tcycles\r\nADD\tfp16\t8\t64\t1263\r\n"))
    utf16 += {letter, '\0'};
  for (const std::string& text : std::vector<std::string>{
           utf16, "\xEF\xBB\xBFOp, DType ,ROWS,cols,cycles,,\r\r\"add\", FP16 ,8.0,64,1263.0,,\r,,,,\r",
           "sep=;\nMy \"chip\n\nop;dtype;rows;cols;cycles\nADD;fp16;8,0;64;1.263,0\n",
           "notes,op,dtype,rows,cols,cycles\n\"a,\n\"\"b\",ADD,fp16,8,64,\"1,263.0\"",
           "op,dtype,rows,cols,cycles\nADD,fp16,8,64,1.263E+03"}) {
    const std::vector<Measurement> rows = parse_measurements(text).rows;
    ASSERT_EQ(rows.size(), 1U) << text;
    EXPECT_TRUE(rows[0].dtype == DType::fp16 && rows[0].rows == 8 && rows[0].cols == 64 && rows[0].cycles == 1263)
        << text;
  }
  EXPECT_THAT(parse_measurements("op,dtype,rows,cols,cycles,notes\nADD,fp16,8,64,9,x").warnings,
              testing::ElementsAre("ignored 1 column: notes"));
}

TEST(MeasurementFile, TheSeparatorGivesTheDecimalMark) {
  EXPECT_EQ(sheet_rows("ADD,fp32,8,8,160.500").at(0).cycles, 160.5);
  EXPECT_EQ(parse_measurements("op;dtype;rows;cols;cycles\nADD;fp32;8;8;160,500").rows.at(0).cycles, 160.5);
}

TEST(MeasurementFile, RefusalsSayWhereAndWhat) {
  const std::string head = "op,dtype,rows,cols,cycles\n";
  const std::map<std::string, std::string> refusals = {
      {"", "has no header"},
      {head, "has no rows"},
      {"op,dtype,rows,cols\n", "line 1: there is no column \"cycles\""},
      {"op,dtype,rows,cols,cycles,strid\n", "Did you mean \"stride\"?"},
      {"op,dtype,rows,cols,cycles,rows\n", "appears twice"},
      {head + "\nADD,fp32,8,8,\"1,263\"", "line 3, column cycles: \"1,263\" could be 1263 or 1.263"},
      {"op;dtype;rows;cols;cycles\nADD;fp32;8;8;1.263\nADD;fp32;8;8;160.5", "could be 1263 or 1.263"},
      {head + "ADD,fp32,8,8,1,263", "line 2: \"263\" is under no heading"},
      {head + "ADD,fp32,8.5,8,9", "column rows: expected a whole number"},
      {head + "ADD,fp32,8,8,nan", "column cycles: expected a number"},
      {head + "ADD,fp32,8,8,0", "column cycles: expected 1 to"},
      {head + "ADD,fp32,8,8", "column cycles: is empty"},
      {head + "EXP,int8,8,8,9", "column dtype: EXP takes fp32"},
      {head + "SQRTT,fp32,8,8,9", "Did you mean \"SQRT\"?"},
      {head + "\"ADD,fp32,8,8,9", "line 2: a quote opens here"},
      {"op,dtype,rows,cols,cycles,cores\nADD,fp32,8,8,9,2", "column cores: is for COPY_IN"},
      {"\xFF\xFEo", "isn't text in UTF-16LE"}};
  for (const auto& [text, message] : refusals) EXPECT_THAT(sheet_refusal(text), testing::HasSubstr(message));
}

TEST(MeasurementFile, DecodesUtf16OfEveryLength) {
  EXPECT_EQ(internal::to_utf8({"\xFE\xFF\0a\0\xB5\x20\xAC\xD8\x3D\xDE\0", 12}), "a\u00B5\u20AC\U0001F600");
}

}  // namespace
}  // namespace tilelab
