// Small experiments and faulty operators that the tests of this library share.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <tilelab/tilelab.hpp>
#include <vector>

#include "helpers/support.hpp"

namespace tilelab::test {

/// The keys of an experiment that pads an int32 [2, 3] arange to [2, 4], without the braces around them.
inline const std::string small_pad = R"("inputs": {"x": {"shape": [2, 3], "dtype": "int32", "data": "arange"}},
    "ops": [{"op": "pad", "in": "x", "out": "y", "pads": [0, 1], "value": 9}])";

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

/// Copies its input, and says that element 4 is 77. With `unwritten`, it stores a buffer that nothing wrote.
inline Operator faulty_operator(const std::string& name, bool unwritten) {
  return {.name = name, .summary = "Is wrong.", .bind = [unwritten](const Call& call) {
            return Operation{.result = call.input(),
                             .expand =
                                 [unwritten](Tile& tile) {
                                   const View result = tile.allocate(tile.box().shape, DType::int32);
                                   if (!unwritten) tile.copy(result, tile.load(0, tile.box()));
                                   return result;
                                 },
                             .reference =
                                 [](std::span<const Tensor> inputs, Tensor& result) {
                                   std::vector<double> values = inputs[0].values();
                                   values.at(4) = 77;
                                   result = Tensor::from_values(result.type(), values);
                                 }};
          }};
}

class ExperimentTest : public ::testing::Test {
 protected:
  ExperimentTest() {
    operators.add(faulty_operator("wrong", false));
    operators.add(faulty_operator("unwritten", true));
  }

  std::filesystem::path at(const std::string& name) const { return folder.path() / name; }

  Suite load(const std::string& keys) {
    folder.write("stem.json", "{" + keys + "}");
    return Suite::load(at("stem.json"), operators);
  }

  CaseReport run_one(const std::string& keys, const Overrides& overrides = {}, const RunOptions& options = {}) {
    return run(load(keys), overrides, options).at(0);
  }

  std::vector<double> saved(const std::string& name, const Shape& shape) const {
    return load_tensor(at(name), TensorType(shape, DType::int32)).values();
  }

  TempFolder folder;
  Registry operators = builtin_operators();
};

}  // namespace tilelab::test
