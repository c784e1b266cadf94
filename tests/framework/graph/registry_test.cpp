// Adding operators to a registry and finding them by name.
#include <gmock/gmock.h>

#include <tilelab/registry.hpp>

#include "helpers/copy_operator.hpp"
#include "helpers/support.hpp"

namespace tilelab {
namespace {

using test::message_of;
using testing::AllOf;
using testing::HasSubstr;

TEST(Registry, FindsEverySpellingAndSuggestsTheNearest) {
  Registry registry;
  registry.add(test::copy_operator());
  for (const char* name : {"copy", "Copy", "OP_COPY"}) EXPECT_EQ(registry.find(name)->name, "copy");
  EXPECT_THAT(message_of([&] { registry.find("cpoy"); }), AllOf(HasSubstr("cpoy"), HasSubstr("copy")));
}

TEST(Registry, ACopyGrowsAloneAndListsByName) {
  Registry original;
  original.add(test::copy_operator());
  Registry extended = original;
  extended.add({.name = "alias", .bind = test::bind_copy});
  EXPECT_EQ(original.all().size(), 1U);
  ASSERT_EQ(extended.all().size(), 2U);
  EXPECT_EQ(extended.all()[0]->name, "alias");
}

TEST(Registry, RefusesABadDefinition) {
  Registry registry;
  registry.add(test::copy_operator());
  const auto refusal = [&](const Operator& op) { return message_of([&] { registry.add(op); }); };
  EXPECT_THAT(refusal(test::copy_operator()), HasSubstr("that name is taken"));
  EXPECT_THAT(refusal({.name = "Loud", .bind = test::bind_copy}), HasSubstr("lower-case"));
  EXPECT_THAT(refusal({.name = "mine"}), HasSubstr("needs a `bind`"));
  EXPECT_THAT(refusal({.name = "mine", .inputs = 0, .bind = test::bind_copy}), HasSubstr("at least one tensor"));
  EXPECT_THAT(refusal({.name = "mine", .attributes = {{.name = "out"}}, .bind = test::bind_copy}),
              HasSubstr("the attribute name out is taken"));
  EXPECT_EQ(registry.all().size(), 1U);
}

}  // namespace
}  // namespace tilelab
