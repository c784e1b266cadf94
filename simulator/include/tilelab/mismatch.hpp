// Wrong elements, and the comparison that finds them.
#pragma once

#include <optional>
#include <string>
#include <tilelab/program.hpp>
#include <tilelab/tensor.hpp>
#include <vector>

namespace tilelab {

struct WrongElement {
  Dims index;
  Bits got = 0;
  Bits expected = 0;
  /// The origin of the tile that wrote the element, and the tile's core. Absent if nothing wrote it.
  std::optional<Dims> tile;
  std::optional<int> core;
  /// The dump's number, if the tensor's dtype can't hold it. `expected` is then the nearest value of the dtype.
  std::optional<double> unrounded{};
};

/// The wrong elements of one tensor.
struct Mismatch {
  std::string tensor;
  DType dtype = DType::fp32;
  int64_t count = 0;
  /// The first few wrong elements, in row-major order.
  std::vector<WrongElement> first;
  /// The outputs that are this tensor, or are computed from it.
  std::vector<std::string> outputs;
  /// What the wrong elements have in common, such as "all 448 lie in PAD tiles". Empty if nothing stands out.
  std::string pattern;
  /// What the tensor was compared with.
  std::string against = "the reference";
  /// The first op that went wrong, which in a fused kernel may come before the one that makes `tensor`.
  std::string op;
};

/// With nothing set, bits are compared. Otherwise an element passes if it is within `ulp`, or within
/// `atol + rtol * |expected|`; then any NaN matches any NaN, and nothing else does.
struct Tolerance {
  /// Steps between neighbouring values of the dtype.
  std::optional<int64_t> ulp{};
  std::optional<double> atol{};
  std::optional<double> rtol{};
};

/// Compares the logical elements of the program's output `name` with `expected`, such as a dump from a chip.
std::optional<Mismatch> compare(const Program& program, const std::string& name, const Tensor& got,
                                const Tensor& expected, const Tolerance& tolerance = {});

}  // namespace tilelab
