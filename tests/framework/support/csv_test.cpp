// Cutting a table into records and cells.
#include "support/csv.hpp"

#include <gmock/gmock.h>

#include <random>

#include "helpers/support.hpp"
#include "support/encoding.hpp"
#include "support/sheet_numbers.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::vector<CsvRecord> csv_records(const std::string& text) { return read_csv(text, {"a", "b"}, 100).rows; }

TEST(Csv, CountsLinesThroughTitlesCommentsAndQuotes) {
  const auto records = csv_records("title\na\tb\tc\n\"x\ny\"\t\t \"z\" \n\n# \"note\n\t\"5\"\" disk\"\t");
  ASSERT_EQ(records.size(), 2U);
  EXPECT_THAT(records[0].cells, testing::ElementsAre("x\ny", "", "z"));
  EXPECT_THAT(records[1].cells, testing::ElementsAre("", "5\" disk", ""));
  EXPECT_EQ(records[1].line, 7);
}

TEST(Csv, RefusesAQuoteThatWouldSwallowRows) {
  const auto refusal = [](const std::string& rows) { return test::message_of([&] { csv_records("a,b\n" + rows); }); };
  EXPECT_THAT(refusal("1,\"x\n2,\"y\"\n"), testing::HasSubstr("line 2: has a stray quote"));
  EXPECT_THAT(refusal("1,2\n1,\"x\n2,y\n"), testing::HasSubstr("line 3: a quote opens here"));
  EXPECT_THAT(refusal(std::string(1024, ',')), testing::HasSubstr("more than 1024 cells"));
}

TEST(CsvProperty, QuotedCellsSurvive) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::string> cells(2, "<");
    std::vector<std::string> quoted;
    for (std::string& cell : cells) {
      for (auto left = random() % 8; left > 0; --left) cell += "x ,;\t\n\"#"[random() % 8];
      cell += ">";
      quoted.push_back(csv_quoted(cell));
    }
    const std::string separator(1, ",;\t|"[random() % 4]);
    ASSERT_EQ(csv_records(joined({"a", "b"}, separator) + "\n" + joined(quoted, separator)).at(0).cells, cells);
  }
}

TEST(SheetNumber, TheFilesOwnMarkIsAlwaysDecimal) {
  EXPECT_EQ(sheet_number("6.700", '.'), 6.7);
  EXPECT_EQ(sheet_number("6,700", ','), 6.7);
  EXPECT_EQ(sheet_integer("8.000", '.'), 8);
  EXPECT_EQ(sheet_integer("1.024", '.'), std::nullopt);
}

TEST(SheetNumber, TheOtherMarkCountsOnlyWhereItHasOneMeaning) {
  EXPECT_EQ(sheet_number("160.5", ','), 160.5);
  EXPECT_EQ(sheet_number("1,263.5", '.'), 1263.5);
  EXPECT_EQ(sheet_integer("1,024", '.'), 1024);
  EXPECT_THAT(test::message_of([] { sheet_number("1.263", ','); }), testing::HasSubstr("could be 1263 or 1.263"));
  EXPECT_THAT(test::message_of([] { sheet_integer("8,000", '.'); }), testing::HasSubstr("could be 8000 or 8"));
}

TEST(Encoding, OnlyAMarkNamesAnotherEncodingThanUtf8) {
  using namespace std::string_literals;
  for (const std::string& bytes : {"\xC2\xB5"s, "\xEF\xBB\xBF\xC2\xB5"s, "\xFF\xFE\xB5\0"s, "\xFE\xFF\0\xB5"s,
                                   "\xFF\xFE\0\0\xB5\0\0\0"s, "\0\0\xFE\xFF\0\0\0\xB5"s})
    EXPECT_EQ(to_utf8(bytes), "\u00B5");
  EXPECT_EQ(to_utf8(""), "");
  EXPECT_THAT(test::message_of([] { to_utf8("x\n\xB5s"); }), testing::HasSubstr("line 2: isn't text in UTF-8"));
  EXPECT_THAT(test::message_of([] { to_utf8("x\0y\0"s); }), testing::HasSubstr("line 1: isn't text in UTF-8"));
}

}  // namespace
}  // namespace tilelab::internal
