// Loading a plugin, and refusing a library that isn't a sound one.
#include <gmock/gmock.h>

#include <tilelab/operators.hpp>
#include <tilelab/plugin.hpp>

#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

std::filesystem::path bad_plugin(const std::string& name) { return TILELAB_BAD_PLUGINS "/lib" + name + ".so"; }

void expect_refused(const std::filesystem::path& path, const std::string& reason) {
  Registry registry = builtin_operators();
  EXPECT_THAT(message_of([&] { load_plugin(registry, path); }),
              ::testing::AllOf(::testing::StartsWith(path.string() + ": "), ::testing::HasSubstr(reason)));
  EXPECT_EQ(registry.all(), builtin_operators().all());
}

TEST(Plugin, AddsItsOperatorsToOneRegistry) {
  Registry registry = builtin_operators();
  load_plugin(registry, TILELAB_ROLL_PLUGIN);
  EXPECT_EQ(registry.find("roll")->name, "roll");
  EXPECT_EQ(registry.all().size(), builtin_operators().all().size() + 1);
}

TEST(Plugin, RefusesWhatIsNoLibrary) {
  const TempFolder folder;
  expect_refused(folder.path() / "missing.so", "no such file");
  expect_refused(folder.path(), "not a shared library");
  expect_refused(folder.write("text.so", std::string(200, 'x')), "not a shared library");
  const std::string whole = folder.read(TILELAB_ROLL_PLUGIN);
  for (std::size_t tenths = 0; tenths < 10; ++tenths) {
    expect_refused(folder.write("cut.so", whole.substr(0, whole.size() * tenths / 10)), "not a whole one");
  }
}

TEST(Plugin, ReportsAnotherVersionBeforeAMissingSymbol) {
  expect_refused(bad_plugin("other_version"), "built for version 9999 of the plugin interface");
  expect_refused(bad_plugin("unresolved"), "defined_nowhere");
  expect_refused(bad_plugin("no_plugin"), "not a tilelab plugin");
}

TEST(Plugin, KeepsNothingOfAFailedRegistration) {
  expect_refused(bad_plugin("taken_name"), "that name is taken");
  expect_refused(bad_plugin("throwing"), "register function failed: no table of constants");
}

}  // namespace
}  // namespace tilelab::test
