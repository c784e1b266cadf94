// Reads an ONNX model as a graph that `time_model` takes, or as a suite. To use it, link tilelab::onnx.
#pragma once

#include <tilelab/model.hpp>

namespace tilelab {

struct OnnxOptions {
  /// Values for the open dimensions of the model's inputs. A dimension without a value is 1, with a note.
  Bindings symbols{};
  /// The dtype that every float tensor gets. Constants are clamped to that dtype's range.
  std::optional<DType> floats{};
};

/// Throws `Error` if the file is no ONNX model, or lacks one of the symbols.
ModelGraph load_onnx(const std::filesystem::path& path, const OnnxOptions& options = {});

struct ImportOptions {
  /// Takes only nodes of these ops, in ONNX's names or tilelab's. Empty takes them all.
  std::vector<std::string> ops{};
  /// Values for open dimensions. A dimension without a value stays a symbol of the suite.
  Bindings symbols{};
  /// The file to save the suite to. It isn't written if the suite has no case.
  std::filesystem::path save{};
};

struct ImportedModel {
  std::filesystem::path path{};
  /// The import's options, with `ops` in ONNX's names.
  ImportOptions options{};
  int64_t opset = 0;
  int64_t nodes = 0;
  int64_t imported = 0;
  int64_t cases = 0;
  /// The text of a suite file.
  std::string suite{};
  /// The nodes that were left out, including constants. With `options.ops`, only nodes of those ops are listed.
  std::vector<ModelNode> left_out{};
  std::vector<std::string> notes{};
};

/// Makes a case of each supported node. Equal nodes share a case. Throws `Error` as `load_onnx` does.
ImportedModel import_onnx(const std::filesystem::path& path, const ImportOptions& options = {});

/// Throws `Error` if no node was imported.
Suite to_suite(const ImportedModel& model, const Registry& operators = builtin_operators());

/// A line that counts the nodes and the cases, and then what was left out.
std::string to_text(const ImportedModel& model);
/// The document that `tilelab import --json` prints.
std::string to_json(const ImportedModel& model);

}  // namespace tilelab
