#pragma once

#include <optional>
#include <string>
#include <tilelab/dims.hpp>
#include <tilelab/dtype.hpp>
#include <vector>

namespace tilelab {

struct WrongElement {
  Dims index;
  Bits got = 0;
  Bits expected = 0;
  /// The origin of the tile, and the core, that wrote it. Absent if none did.
  std::optional<Dims> tile;
  std::optional<int> core;
};

/// The wrong elements of one tensor.
struct Mismatch {
  std::string tensor;
  DType dtype = DType::fp32;
  int64_t count = 0;
  /// The first few, in row-major order.
  std::vector<WrongElement> first;
  /// The outputs that are this tensor, or are computed from it.
  std::vector<std::string> outputs;
};

}  // namespace tilelab
