#include <gtest/gtest.h>

#include <tilelab/internal/files.hpp>
#include <tilelab/internal/schema.hpp>
#include <tilelab/operators.hpp>

namespace tilelab::test {
namespace {

TEST(Schema, TheShippedFileIsCurrent) {
  EXPECT_TRUE(internal::read_file(TILELAB_SOURCE_DIR "/docs/experiment.schema.json") ==
              internal::experiment_schema(builtin_operators()))
      << "Run: build/bin/tilelab schema > docs/experiment.schema.json";
}

}  // namespace
}  // namespace tilelab::test
