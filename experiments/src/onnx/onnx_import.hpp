// Imports an ONNX model as a suite.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <tilelab/suite.hpp>
#include <vector>

#include "support/json.hpp"

namespace tilelab::internal {

struct LeftOutNode {
  std::string name{};
  std::string op_type{};
  std::string reason{};
};

struct ImportedModel {
  std::filesystem::path path{};
  int64_t opset = 0;
  int64_t nodes = 0;
  /// The content of a suite file. Its `cases` may be empty.
  Json suite{};
  std::vector<LeftOutNode> left_out{};
  std::vector<std::string> notes{};

  int64_t imported() const { return nodes - std::ssize(left_out); }
};

/// Makes a case of each supported node; with `ops`, only of those. Throws `Error` if the file is no ONNX model.
ImportedModel import_onnx(const std::filesystem::path& path, const std::vector<std::string>& ops = {});

/// Throws `Error` if no node was imported.
Suite to_suite(const ImportedModel& model, const Registry& operators = builtin_operators());

/// One line that counts the nodes and the cases.
std::string import_headline(const ImportedModel& model);
std::string import_text(const ImportedModel& model);
std::string import_json(const ImportedModel& model);

}  // namespace tilelab::internal
