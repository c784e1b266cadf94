// Cutting a table into records and cells.
#include "support/csv.hpp"

#include <gmock/gmock.h>

#include <random>

#include "helpers/support.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::vector<CsvRecord> csv_records(const std::string& text) { return read_csv(text, {"a", "b"}, 100); }

TEST(Csv, CountsLinesAndTakesAQuoteInsideAPlainCell) {
  const auto records = csv_records("title\na\tb\tc\n\"x\ny\"\t\t \"z\" \n\n# \"note\n\t5\" disk\t");
  ASSERT_EQ(records.size(), 3U);
  EXPECT_THAT(records[1].cells, testing::ElementsAre("x\ny", "", "z"));
  EXPECT_THAT(records[2].cells, testing::ElementsAre("", "5\" disk", ""));
  EXPECT_EQ(records[2].line, 7);
}

TEST(Csv, RefusesAQuoteThatWouldSwallowRows) {
  const auto refusal = [](const std::string& rows) { return test::message_of([&] { csv_records("a,b\n" + rows); }); };
  EXPECT_THAT(refusal("1,\"x\n2,\"y\"\n"), testing::HasSubstr("line 2: a quoted cell goes on"));
  EXPECT_THAT(refusal("\"1\n\",\"x\n2,y\n"), testing::HasSubstr("line 3: a quote opens here"));
  EXPECT_THAT(refusal(std::string(1024, ',')), testing::HasSubstr("more than 1024 cells"));
}

TEST(CsvProperty, QuotedCellsSurvive) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::string> cells(2, "<");
    std::vector<std::string> quoted(2, "\"<");
    for (std::size_t column = 0; column < cells.size(); ++column) {
      for (auto left = random() % 8; left > 0; --left) {
        cells[column] += "x ,;\t\n\"#"[random() % 8];
        quoted[column].append(cells[column].back() == '"' ? 2 : 1, cells[column].back());
      }
      cells[column] += ">";
      quoted[column] += ">\"";
    }
    const std::string separator(1, ",;\t|"[random() % 4]);
    ASSERT_EQ(csv_records(joined({"a", "b"}, separator) + "\n" + joined(quoted, separator)).at(1).cells, cells);
  }
}

}  // namespace
}  // namespace tilelab::internal
