// Machine files and their variants.
#include <gmock/gmock.h>

#include <tilelab/machine.hpp>

#include "helpers/support.hpp"
#include "machine/key_meanings.hpp"

namespace tilelab {
namespace {

using test::message_of;
using testing::AllOf;
using testing::HasSubstr;

TEST(Machine, WithMakesAVariantAndLeavesTheOriginal) {
  const Machine original;
  const Machine variant = original.with("cores", 3);
  EXPECT_EQ(variant.cores(), 3);
  EXPECT_EQ(variant.get("cores").source, Source::assumed);
  EXPECT_EQ(original.cores(), 48);
  EXPECT_NE(variant.hash(), original.hash());
  EXPECT_EQ(original.renamed("other", "").hash(), original.hash());
  EXPECT_THAT(message_of([&] { original.with("load.latancy", 1); }), HasSubstr("load.latency"));
}

TEST(Machine, SurvivesItsOwnFile) {
  const test::TempFolder folder;
  const Machine saved = Machine()
                            .with("load.latency", 100.0 / 3, Source::measured)
                            .with("instructions.PAD.per_row", 2)
                            .renamed("mine", "A \"quoted\" chip");
  const Machine loaded = Machine::load(folder.write("chip.json", saved.to_json()));
  EXPECT_EQ(loaded.name(), saved.name());
  EXPECT_EQ(loaded.description(), saved.description());
  ASSERT_EQ(loaded.keys(), saved.keys());
  for (const std::string& key : saved.keys()) {
    EXPECT_EQ(loaded.get(key).value, saved.get(key).value) << key;
    EXPECT_EQ(loaded.get(key).source, saved.get(key).source) << key;
  }
}

TEST(Machine, EveryKeyHasAMeaning) {
  for (const std::string& key : Machine().keys()) {
    const auto covers = [&](const internal::KeyMeaning& row) { return row.covers(key); };
    EXPECT_TRUE(std::ranges::any_of(internal::key_meanings(), covers)) << key;
  }
}

TEST(Machine, AFileChangesItsBaseAndTheLongestSourceWins) {
  const test::TempFolder folder;
  folder.write("small.json", R"({"version": 1, "base": "ascend910b", "cores": 2,
                                 "sources": {"load.latency": "published", "load": "measured"}})");
  const Machine machine = Machine::find("small.json", folder.path());
  EXPECT_EQ(machine.name(), "small");
  EXPECT_EQ(machine.hash(), Machine().with("cores", 2).hash());
  EXPECT_EQ(machine.get("load.latency").source, Source::published);
  EXPECT_EQ(machine.get("load.per_burst").source, Source::measured);
}

TEST(Machine, ABadFileIsRefusedWithItsNameAndKey) {
  const test::TempFolder folder;
  const auto refusal = [&](const std::string& members) {
    return message_of([&] { Machine::load(folder.write("bad.json", R"({"version": 1, )" + members + "}")); });
  };
  const std::string base = R"("base": "ascend910b", )";
  EXPECT_THAT(refusal(R"("cores": 2)"), HasSubstr("bad.json: clock_mhz: is missing"));
  EXPECT_THAT(refusal(base + R"("cores": 0)"), HasSubstr("bad.json: cores: expected a whole number from 1"));
  EXPECT_THAT(refusal(base + R"("cores": 2.5)"), HasSubstr("not 2.5"));
  EXPECT_THAT(refusal(base + R"("cores": "many")"), HasSubstr("bad.json: cores: "));
  EXPECT_THAT(refusal(base + R"("line_bytes": 500)"), HasSubstr("line_bytes: expected a power of two"));
  EXPECT_THAT(refusal(base + R"("load": {"latancy": 1})"), AllOf(HasSubstr("latancy"), HasSubstr("latency")));
  EXPECT_THAT(refusal(base + R"("sources": {"cores": "guess"})"), AllOf(HasSubstr("guess"), HasSubstr("assumed")));
  EXPECT_THAT(refusal(R"("base": "ascend910")"), AllOf(HasSubstr("bad.json: base"), HasSubstr("ascend910b")));
}

}  // namespace
}  // namespace tilelab
