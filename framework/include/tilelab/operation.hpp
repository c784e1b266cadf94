// What an operator tells the framework about one use of it: its result, its tiles and its reference.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tilelab/cube.hpp>
#include <tilelab/index_map.hpp>
#include <tilelab/tensor.hpp>
#include <tilelab/tile.hpp>
#include <vector>

namespace tilelab {

class Value;

/// How the boxes that an operator loads from one input follow its tile.
using Access = IndexMap;

/// Where tiles stop being alike on one axis. Equally long tiles between two neighbouring cuts must expand to the same
/// micro-ops, with their input boxes moved as `Access` says. The framework then expands only one such tile.
struct Cuts {
  struct Range {
    int64_t from;
    int64_t to;
  };
  struct SteppedRange {
    int64_t from;
    int64_t to;
    int64_t step;
  };

  std::vector<int64_t> at{};
  /// Every tile that touches one of these ranges is expanded on its own.
  std::vector<Range> irregular{};
  /// Inside a stepped range, input boxes may lie anywhere, and move `step` times as far as `Access` says: -1 in a
  /// mirror image, and 0 where an edge repeats. Both ends of the range are cuts.
  std::vector<SteppedRange> stepped{};
};

/// One item for each accumulator. The list converts to and from its first item, so most reductions can ignore the list.
template <typename Item>
struct PerAccumulator : std::vector<Item> {
  PerAccumulator(std::initializer_list<Item> items = {}) : std::vector<Item>(items) {}
  PerAccumulator(const Item& only) : std::vector<Item>{only} {}
  operator const Item&() const { return this->front(); }
};
using Views = PerAccumulator<View>;

/// Accumulators that the framework keeps in the UB while it walks the reduced axes of the first input.
/// Each has the shape of the tile, with 1 on the reduced axes.
struct Reduction {
  AxisSet axes{};
  /// One dtype, or a list of them.
  PerAccumulator<DType> accumulator = DType::fp32;
  std::function<void(Tile&, const Views& accumulators)> begin{};
  /// Combines one tile of the input into the accumulators.
  std::function<void(Tile&, const Views& accumulators, const View& input)> combine{};
  /// Combines a tile of other cores' accumulators. Without `merge`, the reduced axes are never split over cores.
  std::function<void(Tile&, const Views& accumulators, const Views& partials)> merge{};
  /// Returns the result's elements, in the accumulators' shape and the result's dtype.
  std::function<View(Tile&, const Views& accumulators)> finish{};
  /// Promises that `begin`, `combine` and `merge` accept views that aren't dense, and that `combine` accepts an
  /// accumulator of its input's shape. The framework then combines tiles elementwise, and calls `merge` once at the end
  /// to reduce across the lanes.
  bool lanewise = false;
  /// Promises that `combine` adds floats to its one accumulator. The framework then keeps a long sum accurate, by
  /// Kahan's compensation.
  bool adds = false;
  /// Declares that `combine` stores the result piece by piece, as a scan or a scatter does. One core takes the tiles
  /// along `axes` in order. There is no `merge` or `finish`, and no reader shares the kernel.
  bool stores = false;
  /// With `stores`, the input that the tiles cover.
  int input = 0;
};

/// An input whose elements are indices, from -`length` up to `length`. A run checks them, and seeds them in range.
struct IndexInput {
  int input = 0;
  int64_t length = 0;
};

/// An operator applied to known types and attributes. Its functions must be pure: threads call them at once.
struct Operation {
  TensorType result{};
  /// Emits the micro-ops for `Tile::box()` of the result, and returns the view that then holds that box.
  std::function<View(Tile&)> expand{};
  /// A reduction sets this field in place of `expand`.
  std::optional<Reduction> reduction{};
  /// Computes the whole result without the expansion's code. All its tensors are row-major and have no slack.
  std::function<void(std::span<const Tensor> inputs, Tensor& result)> reference{};

  /// One entry per tensor input. If empty, every tile is expanded on its own, which is correct but slower.
  std::vector<Access> access{};
  /// One entry per axis of the iteration space, or empty.
  std::vector<Cuts> cuts{};

  /// The value that the result's slack must hold.
  std::optional<Bits> slack_value{};
  /// The result has its input's elements in the same row-major order, so it needs no kernel if the storage agrees.
  bool is_view = false;
  /// The op does arithmetic, so any NaN matches any NaN and either zero matches the other.
  bool computes = false;
  /// How far each element may lie from the reference, in row-major order. Without a bound, bits are compared. In a
  /// reduction, no term has passed through more than `depth` steps of combining, under the schedule that ran.
  std::function<std::vector<double>(std::span<const Tensor> inputs, int64_t depth)> error_bound{};
  /// A warning about a legal call that the user probably didn't mean.
  std::string warning{};
  /// `Tile::box()` covers these axes of the result whole, whatever the schedule says.
  AxisSet whole_axes{};
  /// The variant to use in a kernel that also runs the op's producer, if `one_box` holds only with more `whole_axes`.
  std::shared_ptr<const Operation> fused_form{};
  /// Builds the result from other ops, in place of `expand`. The parts are fused and verified like any op. If
  /// `reference` is set, their combined result is checked against it too.
  std::function<Value(std::span<const Value> inputs)> decomposition{};
  /// Returns the cuts that suffice for the tiles inside `part` of the space: fewer than `cuts[axis]`, with the same
  /// `stepped`. On the axes before `axis`, `part` is the first tile of a class, and the answer must hold for that whole
  /// class.
  std::function<Cuts(const Box& part, int axis)> cuts_within{};
  /// The micro-ops depend on where the tile lies on these axes of the iteration space, as `Tile::indices` does.
  AxisSet indexed_axes{};
  /// The input that holds indices, if any. That input's `Access` must not be `one_box`.
  std::optional<IndexInput> indices{};
  /// The result starts as the first input, and a reduction that `stores` updates part of it. The result takes over the
  /// input's storage where that is safe, and otherwise starts as a copy.
  bool in_place = false;
  /// Runs the op on the cube. Needs a `reduction`, which then covers the product's space.
  std::optional<Product> product{};
  /// For a product whose tiles differ widely in work, as under a causal mask: a variant whose tiles all do equal work.
  /// The default schedule is chosen on the variant, because the search times only a sample of tiles.
  std::shared_ptr<const Operation> even_form{};
  /// The multiplications that a matrix product or a convolution needs.
  int64_t macs = 0;
};

}  // namespace tilelab
