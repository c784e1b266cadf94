// The row pitches and bursts that `lower` lists.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <random>
#include <tilelab/listing.hpp>

#include "experiments/fixture.hpp"
#include "support/json_reader.hpp"

namespace tilelab::test {
namespace {

using internal::Json;
using ::testing::AllOf;
using ::testing::HasSubstr;

class Geometry : public ExperimentTest {
 protected:
  /// Lists `neg` of an fp16 tensor.
  std::string listed(const Shape& shape, const Shape& tile, bool json, const std::string& layout = "row_major") {
    const std::string keys = fmt::format(R"("inputs": {{"x": {{"shape": {}, "dtype": "fp16", "layout": "{}"}}}},
        "ops": [{{"op": "neg", "in": "x", "out": "y"}}], "schedule": {{"tile": {}, "cores": 1, "buffers": 1}},
        "machine": {{"base": "ascend910b", "max_bursts": 40}})",
                                         to_string(shape), layout, to_string(tile));
    const Listing both = listing(load(keys));
    return json ? both.json : both.text;
  }

  Json first_tile(const Shape& shape, const Shape& tile, const std::string& layout = "row_major") {
    const Json document = internal::parse_json(listed(shape, tile, true, layout));
    return document.at("cases").at(0).at("kernels").at(0).at("listing").at(0);
  }
};

int64_t number_at(const Json& json, const char* key) { return json.at(key).get<int64_t>(); }

TEST_F(Geometry, TheTextHasPitchesAndBursts) {
  EXPECT_THAT(listed({100, 170}, {100, 17}, false),
              AllOf(HasSubstr("34 bytes at a pitch of 64"),
                    HasSubstr("100 bursts of 34 bytes, gaps of 306 in global memory and 30 in the UB; "
                              "3 instructions of at most 40 bursts\n")));
  EXPECT_THAT(listed({64}, {64}, false), AllOf(HasSubstr("128 bytes in one row"), HasSubstr("1 burst of 128 bytes\n")));
}

TEST_F(Geometry, PartsOfRowsAreABurstEach) {
  std::mt19937 random(13);
  const auto between = [&](int64_t low, int64_t high) { return std::uniform_int_distribution(low, high)(random); };
  for (int trial = 0; trial < 20; ++trial) {
    const int64_t planes = between(1, 3);
    const int64_t rows = between(2, 90);
    const int64_t columns = between(2, 70);
    const int64_t width = columns + between(1, 50);
    const int64_t pitch = (2 * columns + 31) / 32 * 32;
    const Json tile = first_tile({planes, rows + 1, width}, {planes, rows, columns});
    SCOPED_TRACE(tile.dump());
    ASSERT_EQ(tile.at("transfers").size(), 2);
    EXPECT_EQ(number_at(tile.at("transfers").at(1), "micro_op"), std::ssize(tile.at("micro_ops")) - 1);
    for (const Json& transfer : tile.at("transfers")) {
      EXPECT_EQ(number_at(transfer, "bursts"), planes * rows);
      EXPECT_EQ(number_at(transfer, "burst_bytes"), 2 * columns);
      EXPECT_EQ(number_at(transfer, "global_gap_bytes"), 2 * (width - columns));
      EXPECT_EQ(number_at(transfer, "ub_gap_bytes"), pitch - 2 * columns);
      EXPECT_EQ(number_at(transfer, "instructions"), planes * ((rows + 39) / 40));
    }
    EXPECT_EQ(number_at(tile.at("rows").at(0), "row_bytes"), 2 * columns);
    EXPECT_EQ(number_at(tile.at("rows").at(0), "pitch_bytes"), pitch);
  }
}

TEST_F(Geometry, TileLayoutTakesAnInstructionForEachSquare) {
  const Json transfers = first_tile({64, 96}, {64, 48}, "tile").at("transfers");
  for (const auto& [group, columns] : {std::pair(0, 32), std::pair(1, 16)}) {
    const Json& load = transfers.at(group);
    EXPECT_EQ(number_at(load, "micro_op"), 0);
    EXPECT_EQ(number_at(load, "bursts"), 64);
    EXPECT_EQ(number_at(load, "burst_bytes"), 2 * columns);
    EXPECT_EQ(number_at(load, "global_gap_bytes"), 2 * (32 - columns));
    EXPECT_EQ(number_at(load, "ub_gap_bytes"), 2 * (48 - columns));
    EXPECT_EQ(number_at(load, "instructions"), 2);
  }
}

}  // namespace
}  // namespace tilelab::test
