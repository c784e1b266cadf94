// Imports an ONNX model as a suite.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <tilelab/model.hpp>
#include <vector>

#include "support/json.hpp"

namespace tilelab::internal {

struct ImportedModel {
  std::filesystem::path path{};
  int64_t opset = 0;
  int64_t nodes = 0;
  int64_t imported = 0;
  /// The only ops that were asked for, if any, and the symbols that were given values.
  std::vector<std::string> ops{};
  Bindings symbols{};
  /// The content of a suite file. Its `cases` may be empty.
  Json suite{};
  /// Constants too. With `ops`, only nodes of those.
  std::vector<ModelNode> left_out{};
  std::vector<std::string> notes{};
};

/// Makes a case of each supported node; with `ops`, only of those. Dimensions without a value in `symbols` stay
/// symbols. Throws `Error` if the file is no ONNX model.
ImportedModel import_onnx(const std::filesystem::path& path, const std::vector<std::string>& ops = {},
                          const Bindings& symbols = {});

/// Throws `Error` if no node was imported.
Suite to_suite(const ImportedModel& model, const Registry& operators = builtin_operators());

/// One line that counts the nodes and the cases.
std::string import_headline(const ImportedModel& model);
std::string import_text(const ImportedModel& model);
std::string import_json(const ImportedModel& model);

}  // namespace tilelab::internal
