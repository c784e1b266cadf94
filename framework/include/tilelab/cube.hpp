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

/// A fractal has so many rows of `fractal_row_bytes`. In L0C it is 16 by 16 elements.
inline constexpr int64_t fractal_rows = 16;
inline constexpr int64_t fractal_row_bytes = 32;

/// The columns of a fractal, which the vendor calls C0.
constexpr int64_t fractal_columns(DType dtype) { return fractal_row_bytes / size_of(dtype); }

/// A product's schedule: one `MMAD` multiplies m by k and k by n, and a tile is `depth` of them.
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
  /// A new dense buffer. In L0 and the UB it is one of two that take turns, so it lasts only until the next one in that
  /// memory is written.
  virtual View allocate_in(CoreMemory memory, const Shape& shape, DType dtype) = 0;
  /// Loads a box of an input into L1: as it lies, or with `matrix` into fractals.
  virtual void load_to_l1(const View& dst, int input, const Box& box, MatrixSize matrix) = 0;
};

/// The part of a `Reduction` that runs on the cube cores. It is always a kernel of its own. The reduction's `merge`, if
/// it has one, runs on the vector cores, with its `begin` and `finish`.
struct Product {
  using Sums = std::vector<View>;

  /// The result's shape with one more axis, which is reduced. The dtype is that of the operands.
  TensorType space{};
  /// The most that m, n and k can be.
  Shape extents{};
  /// Returns the tile of the space, and rounds `steps` to what that tile really runs.
  std::function<Shape(CubeSteps& steps)> tile{};
  /// Returns what lives on from tile to tile along the reduced axis.
  std::function<Sums(CubeTile&)> begin{};
  std::function<void(CubeTile&, const Sums&)> step{};
  /// Returns the store of the result under the tile, without its tensor and box.
  std::function<MicroOp(CubeTile&, const Sums&)> finish{};
};

}  // namespace tilelab
