// Error messages and the text helpers behind them.
#include "support/text.hpp"

#include <gmock/gmock.h>

#include "helpers/support.hpp"

namespace tilelab::internal {
namespace {

using test::message_of;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Error, JoinsItsPlace) {
  const Error error = Error("pads", "too many.").under("[2]").under("ops").in_file("a.json");
  EXPECT_STREQ(error.what(), "a.json: ops[2].pads: too many.");
  EXPECT_STREQ(error.under("cases").in_file("b.json").what(), error.what());
  EXPECT_STREQ(Error("", "wrong.").under("").what(), "wrong.");
}

TEST(Error, ReportsOverflowWithBothNumbers) {
  EXPECT_EQ(checked_multiply(3, checked_add(2, -6)), -12);
  EXPECT_THAT(message_of([] { checked_add(INT64_MAX, 1); }), HasSubstr("9223372036854775807 + 1"));
  EXPECT_THAT(message_of([] { checked_multiply(INT64_MIN, -1); }), HasSubstr("overflows"));
}

TEST(Text, SplitsTrimsAndParses) {
  EXPECT_THAT(split("64x128,,3", ",x"), ElementsAre("64", "128", "", "3"));
  EXPECT_EQ(trimmed(" \ta b\r\n"), "a b");
  EXPECT_EQ(trimmed("  "), "");
  EXPECT_EQ(upper_case("größe_z"), "GRößE_Z");
  EXPECT_EQ(parse_integer("-12"), -12);
  for (const char* text : {"", "+", "+-1", "1.0", " 1", "12a", "9223372036854775808"})
    EXPECT_FALSE(parse_integer(text)) << text;
}

TEST(Text, KeepsControlCharactersFromTheTerminal) {
  EXPECT_EQ(printable("größe\n\x1b[2J\xff\xc2\x9b"), "größe\\n\\x1b[2J\\xff\\xc2\\x9b");
  // An overlong form, a surrogate, a code past Unicode and a character cut short.
  EXPECT_EQ(printable("\xe0\x80\x80\xed\xa0\x80\xf4\x90\x80\x80€\xe2\x82"),
            R"(\xe0\x80\x80\xed\xa0\x80\xf4\x90\x80\x80€\xe2\x82)");
  EXPECT_EQ(quote(std::string(5000, 'a')), '"' + std::string(80, 'a') + "...\"");
}

TEST(Text, WritesAmounts) {
  EXPECT_EQ(grouped(-196608), "-196,608");
  EXPECT_EQ(byte_size(196608), "192 KiB");
  EXPECT_EQ(byte_size(1536), "1.5 KiB");
  EXPECT_EQ(byte_size(1), "1 byte");
  EXPECT_EQ(counted(48, "core"), "48 cores");
  EXPECT_EQ(counted(2, "axis"), "2 axes");
}

TEST(Text, SuggestsTheNearestName) {
  EXPECT_EQ(unknown("op", "PDA", {"add", "pad"}), R"(unknown op "PDA". Did you mean "pad"? Use one of: add, pad.)");
  EXPECT_EQ(unknown("op", "softmax", {"add", "pad"}), R"(unknown op "softmax". Use one of: add, pad.)");
  std::vector<std::string> many;
  for (int index = 0; index < 5000; ++index) many.push_back("tensor" + std::to_string(index));
  const std::string message = unknown("tensor", "tensro4321", many);
  EXPECT_THAT(message, HasSubstr("\"tensor4321\""));
  EXPECT_LT(message.size(), 500U);
}

}  // namespace
}  // namespace tilelab::internal
