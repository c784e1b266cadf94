// Reads and writes tensor files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <tilelab/tensor.hpp>
#include <vector>

namespace tilelab {

/// Reads a tensor file that holds the logical or the padded shape of `type`, in row-major order. Other dtypes are
/// converted: to floats by rounding, to integers only if every value survives. `name` picks the tensor in a file that
/// holds several. `warnings` gets a message if a number overflowed to infinity, or integers were taken as the bits of
/// bf16.
Tensor load_tensor(const std::filesystem::path& path, const TensorType& type, std::string_view name = {},
                   std::vector<std::string>* warnings = nullptr);

/// Writes the logical elements as .npy. To include the slack, pass `tensor.padded()`.
void save_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace tilelab
