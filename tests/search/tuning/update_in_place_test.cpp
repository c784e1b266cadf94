// Saving tuned schedules over the user's own file.
#include <nlohmann/json.hpp>
#include <random>

#include "experiments/fixture.hpp"
#include "suite/json_edit.hpp"

namespace tilelab::test {
namespace {

using internal::parse_json;
using ::testing::AllOf;
using ::testing::HasSubstr;

std::string edited_to(const std::string& text, const std::string& wanted) {
  return internal::edited_json(text, parse_json(text), parse_json(wanted));
}

TEST(JsonEdit, KeepsWhatItNeedNotChange) {
  EXPECT_EQ(edited_to(R"({"a": NaN, "b": [1, /* x */ 2.0], 	"c": None})",
                      R"({"a": NaN, "b": [7, 2], "c": null, "d": 1})"),
            R"({"a": NaN, "b": [7, /* x */ 2.0], 	"c": None, "d": 1})");
  EXPECT_EQ(edited_to("{\r\n  \"a\": 1  # why, oh\r\n}", R"({"a": 1, "b": 2})"),
            "{\r\n  \"a\": 1,  # why, oh\r\n  \"b\": 2\r\n}");
  EXPECT_EQ(edited_to(R"({"a": "\"}//", "b": 2})", R"({"a": "\"}//"})"), R"({"a": "\"}//"})");
  EXPECT_THAT(message_of([] { edited_to("{\n\"a\": [1, /* x */ 2]}", R"({"a": [1]})"); }), HasSubstr("line 2"));
}

TEST(JsonEdit, GivesTheWantedValueAndKeepsEveryComment) {
  std::mt19937 random(1);
  const std::array<std::string, 6> gaps = {"", " ", "\n  ", " // @, }\n", "/* @ \" */", "\r\n# @\r\n"};
  const auto gap = [&] { return gaps.at(random() % gaps.size()); };
  for (int trial = 0; trial < 500; ++trial) {
    std::string text = gap() + "{";
    internal::Json wanted = internal::Json::object();
    const auto members = random() % 4;
    for (std::size_t index = 0; index < members; ++index) {
      const std::string key = std::to_string(index);
      text += gap() + '"' + key + "\": [1]" + gap() + (index + 1 < members || random() % 2 == 0 ? "," : "");
      if (random() % 2 == 0) wanted[key] = std::vector<int>(random() % 3, 1);
    }
    text += gap() + "}" + gap();
    for (auto added = random() % 3; added > 0; --added) wanted["new" + std::to_string(added)] = 5;
    const std::string edited = internal::edited_json(text, parse_json(text), wanted);
    EXPECT_EQ(parse_json(edited), wanted) << text;
    EXPECT_EQ(std::ranges::count(edited, '@'), std::ranges::count(text, '@')) << text;
  }
}

class TuneInPlace : public ExperimentTest {
 protected:
  std::vector<CaseReport> tuned(const std::string& text, const Overrides& overrides = {}) {
    const auto path = folder.write("mine.json", text);
    return tune(Suite::load(path), overrides, {}, path);
  }

  const std::string head =
      "\xEF\xBB\xBF"
      R"(// my notes
{"symbols": {"h": 64}, "inputs": {"x": {"shape": ["h", 29], "dtype": "BF16"}},  # defaults
 "ops": [{"op": "neg", "in": "x", "out": "n"}, {"op": "abs", "in": "n", "out": "y"}],
 "cases": [{"name": "a"}, {"name": "b")";
};

TEST_F(TuneInPlace, AddsOnlyASchedule) {
  const Overrides overrides{.cases = {"b"}, .cache = Cache::warm, .symbols = {{"h", 700}}};
  const CaseReport report = tuned(head + "},]}", overrides).at(0);
  EXPECT_THAT(report.warnings, testing::ElementsAre(HasSubstr("only schedules were saved")));
  const std::string saved = folder.read("mine.json");
  ASSERT_THAT(saved, testing::StartsWith(head));
  EXPECT_THAT(saved.substr(head.size()), testing::MatchesRegex(R"(, "schedule": \{[^{}]*\}\},\]\})"));
  EXPECT_EQ(run(Suite::load(at("mine.json")), overrides).at(0).report.cycles, report.report.cycles);
}

TEST_F(TuneInPlace, RefusesWhatNeedsMoreThanSchedules) {
  const std::string unfused = head + R"(, "schedule": {"fuse": false}}]})";
  EXPECT_THAT(message_of([&] { tuned(unfused); }), AllOf(HasSubstr("share these ops"), HasSubstr("another file")));
  EXPECT_EQ(folder.read("mine.json"), unfused);

  std::string utf16;
  for (const char letter : "{" + small_pad + "}") utf16 += {letter, '\0'};
  EXPECT_THAT(message_of([&] { tuned(utf16); }), HasSubstr("UTF-8"));
  EXPECT_EQ(folder.read("mine.json"), utf16);

  const Suite stale = load(small_pad);
  load(small_pad + R"(, "name": "newer")");
  EXPECT_THAT(message_of([&] { tune(stale, {}, {}, at("stem.json")); }), HasSubstr("has changed"));
}

}  // namespace
}  // namespace tilelab::test
