// A tensor file to compare an output with. Unlike an input, it loses none of its precision.
#pragma once

#include <filesystem>
#include <optional>
#include <tilelab/tensor.hpp>
#include <vector>

#include "tensor_io/tensor_format.hpp"

namespace tilelab::internal {

/// Both tensors hold the logical elements in row-major order.
struct Dump {
  /// The file's numbers, rounded to the output's dtype.
  Tensor nearest;
  /// The bits of the file's own elements, if they are of another type.
  std::optional<Tensor> original{};
  FileElement element{};

  /// The file's number at `position`, if the output's dtype can't hold it.
  std::optional<long double> unrounded(int64_t position) const;
};

Dump load_dump(const std::filesystem::path& path, const TensorType& type, std::string_view name,
               std::vector<std::string>& warnings);

}  // namespace tilelab::internal
