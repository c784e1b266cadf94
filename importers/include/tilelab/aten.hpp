// Reads a pasted list of ATen calls as a suite. To use it, link tilelab::onnx.
#pragma once

#include <tilelab/onnx.hpp>

namespace tilelab {

/// Makes a case of each call in a text file, such as `["Tensor<[2, 3]> self = ?", "List[int] pad = [0, 1]"]`. Equal
/// calls share a case. A list names neither its op nor a dtype, so `options.ops` holds the one op, and `dtype` applies
/// to all tensors but indices and masks. A call that tilelab can't make is left out, with the reason. Throws `Error`
/// for an unknown op, or a file without a call.
ImportedModel import_aten_calls(const std::filesystem::path& path, const ImportOptions& options,
                                DType dtype = DType::bf16);

}  // namespace tilelab
