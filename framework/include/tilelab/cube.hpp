// What an operator that runs on the cube cores tells the framework, and the calls with which it expands a tile.
#pragma once

#include <array>
#include <functional>
#include <tilelab/tensor_type.hpp>
#include <tilelab/tile.hpp>
#include <vector>

namespace tilelab {

/// The first rows of every machine's table of memories. The `workspace` is the part of the L2 through which a cube core
/// and its two vector cores pass tiles to each other.
enum class CoreMemory : std::uint8_t { ub, l1, l0a, l0b, l0c, bias_table, workspace };

/// A fractal is `fractal_rows` rows of `fractal_row_bytes` each. In L0C a fractal is 16 by 16 elements.
inline constexpr int64_t fractal_rows = 16;
inline constexpr int64_t fractal_row_bytes = 32;

/// The columns of a fractal, which the vendor calls C0.
constexpr int64_t fractal_columns(DType dtype) { return fractal_row_bytes / size_of(dtype); }

/// A product's schedule: one `MMAD` multiplies m by k and k by n, and a tile is `depth` such steps.
struct CubeSteps {
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  int64_t depth = 1;

  friend bool operator==(const CubeSteps&, const CubeSteps&) = default;
};

class CubeTile : public Tile {
 public:
  virtual const CubeSteps& steps() const = 0;
  /// A new dense buffer. In L0 and the UB two buffers alternate, so the contents last only until the next buffer in the
  /// same memory is written.
  virtual View allocate_in(CoreMemory memory, const Shape& shape, DType dtype) = 0;
  /// Loads a box of an input into L1: unchanged, or rearranged into fractals if `matrix` is set.
  virtual void load_to_l1(const View& dst, int input, const Box& box, MatrixSize matrix) = 0;
};

/// The part of a `Reduction` that runs on the cube cores, always as a kernel of its own. If the reduction has a
/// `merge`, its `begin`, `merge` and `finish` run on the vector cores.
struct Product {
  using Sums = std::vector<View>;

  /// The result's shape with one more axis, which is reduced. The dtype is that of the operands.
  TensorType space{};
  /// The upper limits of m, n and k.
  Shape extents{};
  /// Returns the tile of the space, and rounds `steps` to what that tile really runs.
  std::function<Shape(CubeSteps& steps)> tile{};
  /// Returns the accumulators, which persist from tile to tile along the reduced axis.
  std::function<Sums(CubeTile&)> begin{};
  std::function<void(CubeTile&, const Sums&)> step{};
  /// Returns the micro-op that stores the tile's result. The framework fills in the tensor and the box.
  std::function<MicroOp(CubeTile&, const Sums&)> finish{};
};

}  // namespace tilelab
