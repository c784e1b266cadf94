// Parsing and writing JSON, and reading typed fields from it.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "helpers/support.hpp"
#include "support/json_reader.hpp"

namespace tilelab::internal {
namespace {

using test::message_of;
using testing::AllOf;
using testing::HasSubstr;

std::string json_refusal(const std::string& text, int64_t first_line = 1) {
  return message_of([&] { parse_json(text, first_line); });
}

TEST(Json, KeepsOrderAndKinds) {
  const std::string text = R"({"z": [1, 2.0, -0.0, 1e+30, true, null], "a": {"é\n\"": ""}, "m": -9223372036854775808})";
  EXPECT_EQ(compact(parse_json(text)), text);
  EXPECT_EQ(parse_json("9223372036854775808").get<double>(), 0x1p63);
  EXPECT_EQ(compact(parse_json("\xEF\xBB\xBF// note\n[1 /* more */]")), "[1]");
  EXPECT_EQ(compact({NAN, INFINITY, -INFINITY}), R"(["nan", "inf", "-inf"])");
  EXPECT_EQ(compact({"a,\n", Json::array(), Json::object()}), R"(["a,\n", [], {}])");
  EXPECT_EQ(json_string("a\xff"), "\"a\uFFFD\"");
}

TEST(Json, DoublesSurviveTheRoundTrip) {
  std::mt19937_64 engine(1);
  for (int round = 0; round < 2000; ++round) {
    const auto number = std::bit_cast<double>(engine());
    if (!std::isfinite(number)) continue;
    ASSERT_EQ(parse_json(compact(number)).get<double>(), number);
  }
}

TEST(Json, ANullMemberCountsAsAbsent) {
  const Json json = {{"shape", Dims{2, 3}}, {"none", nullptr}};
  EXPECT_EQ(compact(*find_member(json, "shape")), "[2, 3]");
  EXPECT_EQ(find_member(json, "none"), nullptr);
  EXPECT_EQ(find_member(json["shape"], "shape"), nullptr);
}

TEST(Json, BreaksOnlyWhatPasses120Columns) {
  const std::string fits(116, 'x');
  EXPECT_EQ(pretty(Json::array({fits})), "[\"" + fits + "\"]\n");
  Json json;
  json["a"] = Dims{1, 2};
  json["b"].push_back(fits);
  EXPECT_EQ(pretty(json), "{\n  \"a\": [1, 2],\n  \"b\": [\n    \"" + fits + "\"\n  ]\n}\n");
}

TEST(Json, LocatesSyntaxErrors) {
  EXPECT_EQ(json_refusal("{\n \"é\" [1]}"), "line 2, column 6: not valid JSON: unexpected '['; expected ':'.");
  EXPECT_THAT(json_refusal("[1", 7), AllOf(HasSubstr("line 7, column 3"), HasSubstr("ends too soon")));
  EXPECT_THAT(json_refusal("{'a': 1}"), HasSubstr("double quotes"));
  EXPECT_THAT(json_refusal("[1e999]"), HasSubstr("1e999 is too large"));
  EXPECT_THAT(json_refusal(std::string("{}\0x", 4)), HasSubstr("NUL"));
  EXPECT_LT(json_refusal('"' + std::string(5000, 'x')).size(), 200U);
}

TEST(Json, RefusesDuplicateKeysAndDeepNesting) {
  EXPECT_THAT(json_refusal(R"({"ops": [0, {"a": 1, "a": 2}]})"), HasSubstr("ops[1]: duplicate key \"a\""));
  std::string many = "{";
  for (int index = 0; index < 100000; ++index) many += '"' + std::to_string(index) + "\": 0,";
  EXPECT_THAT(json_refusal(many + "\"77\": 0}"), HasSubstr("duplicate key \"77\""));
  EXPECT_EQ(json_refusal(std::string(64, '[') + std::string(64, ']')), "nothing was thrown");
  EXPECT_THAT(json_refusal(std::string(65, '[') + std::string(65, ']')), HasSubstr("64 levels"));
}

TEST(Field, ReadsTypedValues) {
  const Json json = parse_json(R"({"$schema": "s", "version": 1, "shape": [2.0, 3], "none": null})");
  const Field root(json);
  root.allow_only({"version", "shape", "none"});
  root.require_version(1);
  EXPECT_EQ(root["shape"].dims(), Dims({2, 3}));
  EXPECT_EQ(root["version"].number(), 1.0);
  EXPECT_FALSE(root.find("none"));
  EXPECT_EQ(root.members().size(), 3U);
}

TEST(Field, NamesThePlaceAndTheValue) {
  const Json json = parse_json(R"({"version": 99, "x": {"shape": [2, 3.5], "huge": 18000000000000000000}})");
  const Field root(json);
  EXPECT_EQ(message_of([&] { root["x"]["shape"].dims(); }), "x.shape[1]: expected an integer, but got 3.5.");
  EXPECT_THAT(message_of([&] { root["x"]["huge"].integer(); }), HasSubstr("1.8e+19"));
  EXPECT_THAT(message_of([&] { root["version"].integer(1, 4); }), HasSubstr("from 1 to 4, but got 99"));
  EXPECT_THAT(message_of([&] { root["x"]["dtype"]; }), HasSubstr("x: the key \"dtype\" is missing"));
  EXPECT_THAT(message_of([&] { root["version"].find("a"); }), HasSubstr("expected an object"));
  EXPECT_THAT(message_of([&] { root.allow_only({"verison", "x"}); }), HasSubstr("Did you mean \"verison\""));
  EXPECT_THAT(message_of([&] { root.require_version(2); }), AllOf(HasSubstr("version 99"), HasSubstr("version 2")));
}

}  // namespace
}  // namespace tilelab::internal
