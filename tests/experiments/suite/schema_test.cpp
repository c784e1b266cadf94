// The shipped JSON Schema is the one that the code generates.
#include "suite/schema.hpp"

#include <gtest/gtest.h>

#include <tilelab/operators.hpp>

#include "support/files.hpp"

namespace tilelab::test {
namespace {

TEST(Schema, TheShippedFileIsCurrent) {
  EXPECT_TRUE(internal::read_file(TILELAB_SOURCE_DIR "/docs/experiment.schema.json") ==
              internal::experiment_schema(builtin_operators()))
      << "Run: docs/generate build/bin/tilelab";
}

}  // namespace
}  // namespace tilelab::test
