// Files as people and other tools write them: lenient JSON, UTF-16 and safetensors.
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>
#include <tilelab/tensor_file.hpp>

#include "helpers/support.hpp"
#include "support/json_reader.hpp"

namespace tilelab::test {
namespace {

using internal::compact;
using internal::parse_json;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(TypedJson, ReadsWhatPeopleAndPythonWrite) {
  EXPECT_EQ(compact(parse_json(
                "# note\n{\"a\": [1, -Infinity, 2.5, NaN, /* , */ Infinity, ], // x\n \"b\": [True, None,],}")),
            R"({"a": [1, "-inf", 2.5, "nan", "inf"], "b": [true, null]})");
  EXPECT_TRUE(std::isnan(parse_json("NaN").get<double>()));
}

TEST(TypedJson, LeavesStringsAlone) {
  const std::string text = R"(["NaN", "a,]", "// b", "\"# /*", "\\", 1])";
  EXPECT_EQ(compact(parse_json(text)), text);
}

TEST(TypedJson, StillRefusesWhatIsAmbiguousAtItsOwnColumn) {
  for (const char* text : {"[,]", "[1,,]", "{\"a\":,}", "[1 /* 2]", "[Infinite]", "[-true]", "['a']"}) {
    EXPECT_THAT(message_of([&] { parse_json(text); }), HasSubstr("not valid JSON")) << text;
  }
  EXPECT_THAT(message_of([] { parse_json("/* a\nb */ [NaN, -Infinity ?]"); }), HasSubstr("line 2, column 22"));
}

TEST(TypedJsonProperty, CommentsAndTrailingCommasChangeNothing) {
  const std::string strict = R"({"a": [1, [2.5, "x"], {"b": null}], "c": {"d": -3}})";
  const std::array<std::string, 5> fillers = {"", " ", "\r\n", "/* ] \" , */", "// \"NaN\n"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::string typed;
    for (const char letter : strict) {
      const bool is_punctuation = std::string_view("[]{}:,").find(letter) != std::string_view::npos;
      if ((letter == ']' || letter == '}') && random() % 2 == 0) typed += ',';
      typed += (is_punctuation ? fillers[random() % fillers.size()] : "") + letter;
    }
    ASSERT_EQ(compact(parse_json(typed)), strict) << typed;
  }
}

TEST(TypedJson, ReadsUtf16) {
  const TempFolder folder;
  EXPECT_EQ(compact(internal::load_json(folder.write("a.json", std::string("\xFF\xFE\"\0\xF6\0\"\0", 8)))), "\"ö\"");
}

std::string safetensors(const std::string& header, const std::string& data) {
  return std::string(1, static_cast<char>(header.size())) + std::string(7, '\0') + header + data;
}

TEST(Safetensors, PicksTheNamedTensorAndKeepsBf16Bits) {
  const TempFolder folder;
  const auto path =
      folder.write("w.safetensors", safetensors(R"({"a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]},)"
                                                R"("b":{"dtype":"BF16","shape":[2],"data_offsets":[2,6]}})",
                                                "\x07\x09\x49\x40\x81\xFF"));
  EXPECT_THAT(load_tensor(path, {{2}, DType::fp32}, "a").values(), ElementsAre(7, 9));
  const Tensor b = load_tensor(path, {{2}, DType::bf16}, "b");
  EXPECT_EQ(b.bits({0}), 0x4049);
  EXPECT_EQ(b.bits({1}), 0xFF81);
  EXPECT_THAT(message_of([&] {
                load_tensor(path, {{2}, DType::bf16}, "c");
              }),
              AllOf(HasSubstr("w.safetensors"), HasSubstr("a, b")));
}

TEST(Safetensors, RefusesAFileThatIsCutShortOrInconsistent) {
  const TempFolder folder;
  const auto refusal = [&](const std::string& content) {
    return message_of([&] { load_tensor(folder.write("x.safetensors", content), {{2}, DType::uint8}, "x"); });
  };
  const std::string x = R"({"x":{"dtype":"U8","shape":[2],"data_offsets":[0,2]})";
  EXPECT_THAT(refusal(safetensors(x + "}", "1")), HasSubstr("cut short"));
  EXPECT_THAT(refusal(safetensors(x + R"(,"y":{"data_offsets":[1,3]}})", "123")), HasSubstr("overlaps"));
  EXPECT_THAT(refusal(safetensors(R"({"x":{"dtype":"U16","shape":[2],"data_offsets":[0,2]}})", "12")),
              HasSubstr("needs 4 bytes"));
  EXPECT_THAT(refusal(safetensors(R"({"x":{"dtype":"F8_E4M3","shape":[2],"data_offsets":[0,2]}})", "12")),
              HasSubstr("F8_E4M3"));
  EXPECT_THAT(refusal(std::string(64, '\xFF')), HasSubstr("no safetensors file"));
}

}  // namespace
}  // namespace tilelab::test
