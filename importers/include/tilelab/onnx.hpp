// Reads an ONNX model as a graph that `time_model` takes, or as a suite. Link tilelab::onnx for it.
#pragma once

#include <tilelab/model.hpp>

namespace tilelab {

struct OnnxOptions {
  /// Values for the open dimensions of the model's inputs. One that is left out is 1, with a note.
  Bindings symbols{};
  /// What every float tensor becomes. Constants are clamped to its range.
  std::optional<DType> floats{};
};

/// Throws `Error` if the file is no ONNX model, or lacks one of the symbols.
ModelGraph load_onnx(const std::filesystem::path& path, const OnnxOptions& options = {});

struct ImportOptions {
  /// Takes only nodes of these ops, in ONNX's names or tilelab's. Empty takes them all.
  std::vector<std::string> ops{};
  /// Open dimensions that are left out stay symbols of the suite.
  Bindings symbols{};
  /// Gets the suite, unless that has no case.
  std::filesystem::path save{};
};

struct ImportedModel {
  std::filesystem::path path{};
  /// The call's, with `ops` in ONNX's names.
  ImportOptions options{};
  int64_t opset = 0;
  int64_t nodes = 0;
  int64_t imported = 0;
  int64_t cases = 0;
  /// The text of a suite file.
  std::string suite{};
  /// Constants too. With `options.ops`, only nodes of those.
  std::vector<ModelNode> left_out{};
  std::vector<std::string> notes{};
};

/// Makes a case of each supported node, and one of equal ones. Throws `Error` as `load_onnx` does.
ImportedModel import_onnx(const std::filesystem::path& path, const ImportOptions& options = {});

/// Throws `Error` if no node was imported.
Suite to_suite(const ImportedModel& model, const Registry& operators = builtin_operators());

/// A line that counts the nodes and the cases, and then what was left out.
std::string to_text(const ImportedModel& model);
/// The document that `tilelab import --json` prints.
std::string to_json(const ImportedModel& model);

}  // namespace tilelab
