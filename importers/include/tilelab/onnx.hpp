// Reads an ONNX model as a graph that `time_model` takes. Link tilelab::onnx for it.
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

}  // namespace tilelab
