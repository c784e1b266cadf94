// A tile is m queries and `depth` blocks of n keys. Each stage runs for all its blocks before the next begins, so that
// the cube multiplies one block while the vector cores work on another:
//
//   cube     scores = Q K'  ->  L2                 L2  ->  P V  ->  L2
//   vector                      L2  ->  softmax  ->  L2             L2  ->  output = output * correction + P V
#include "products/tiled_attention.hpp"

#include <limits>
#include <tilelab/scalar.hpp>

#include "accuracy.hpp"
#include "common.hpp"
#include "plain_loops.hpp"
#include "products/fractals.hpp"

namespace tilelab {
namespace {

/// The space is the result's five axes, and then the keys.
constexpr int query_axis = 3;
constexpr int key_axis = 5;

Bits fp32_bits(double number) { return Scalar(number).bits(DType::fp32); }

class AttentionTile {
 public:
  AttentionTile(const Attention& attention, CubeTile& tile, const Product::Sums& sums)
      : attention_(attention),
        tile_(tile),
        box_(tile.box()),
        rows_(box_.shape[query_axis]),
        queries_{sums[0], rows_, attention.key_size()},
        largest_(sums[1]),
        total_(sums[2]),
        output_(sums[3]) {}

  /// The queries in L1, and for each its largest score, the sum of its powers, and its output so far.
  static Product::Sums begin(const Attention& attention, CubeTile& tile) {
    const int64_t rows = tile.box().shape[query_axis];
    const auto filled = [&](int64_t columns, double number) {
      const View view = tile.allocate({rows, columns}, DType::fp32);
      tile.fill(view, fp32_bits(number));
      return view;
    };
    // From a finite start, a row whose keys are all masked gives zeros and no NaN.
    return {load_matrix(tile, 0, tile.box_of(0), attention.dtype).view, filled(1, std::numeric_limits<float>::lowest()),
            filled(1, 0), filled(attention.value_size, 0)};
  }

  void step() {
    const int64_t end = attention_.causal ? std::min(box_.end(key_axis), box_.end(query_axis)) : box_.end(key_axis);
    std::vector<Block> blocks;
    for (int64_t first = box_.origin[key_axis]; first < end; first += tile_.steps().n)
      blocks.push_back({first, std::min(tile_.steps().n, end - first)});
    for (Block& block : blocks) score(block);
    for (Block& block : blocks) block.values = load_matrix(tile_, 2, keys_of(2, block), attention_.dtype);
    for (Block& block : blocks) weigh(block);
    for (Block& block : blocks) mix(block);
    for (const Block& block : blocks) {
      const Matrix mixed = moved_to(tile_, CoreMemory::ub, block.passed);
      tile_.compute(Opcode::MUL, output_, output_, block.correction.broadcast_to(output_.shape));
      tile_.compute(Opcode::ADD, output_, output_, mixed.view);
    }
  }

  MicroOp finish() const {
    // The largest score gives a power of 1, so only a row without keys sums to less.
    tile_.compute_with_number(Opcode::MAXIMUM, total_, total_, fp32_bits(1));
    const View means = tile_.allocate(output_.shape, DType::fp32);
    tile_.compute(Opcode::DIV, means, output_, total_.broadcast_to(output_.shape));
    return {.a = in_dtype(tile_, means, attention_.dtype).reshaped({1, 1, 1, rows_, attention_.value_size})};
  }

 private:
  struct Block {
    int64_t first;
    int64_t count;
    Matrix values{};
    /// What the last stage left in the workspace.
    Matrix passed{};
    /// By how much the earlier blocks' part shrinks, if this one has a larger score.
    View correction{};
  };

  Box keys_of(int input, const Block& block) const {
    return tile_.box_of(input).with(2, block.first, block.first + block.count);
  }

  void score(Block& block) const {
    const Matrix keys = load_matrix(tile_, 1, keys_of(1, block), attention_.dtype).transposed();
    const Matrix scores = zeroed_sums(tile_, rows_, block.count, DType::fp32);
    for (int64_t first = 0, k = tile_.steps().k; first < keys.rows; first += k) {
      const Matrix left = moved_to(tile_, CoreMemory::l0a, queries_.columns_from(first, k));
      multiply(tile_, scores.view, left, moved_to(tile_, CoreMemory::l0b, keys.rows_from(first, k)));
    }
    block.passed = moved_to(tile_, CoreMemory::workspace, scores);
  }

  void keep_only(const View& scores, const View& kept) const {
    const View hidden = tile_.allocate({}, DType::fp32);
    tile_.fill(hidden, Scalar::min().bits(DType::fp32));
    tile_.emit({.opcode = Opcode::WHERE,
                .dst = scores,
                .a = scores,
                .b = hidden.broadcast_to(scores.shape),
                .c = kept.broadcast_to(scores.shape)});
  }

  void apply_mask(const View& scores, const Block& block) const {
    Box box = tile_.box_of(mask_input);
    if (attention_.mask.value().shape()[4] > 1) box = box.with(4, block.first, block.first + block.count);
    const View mask = tile_.load(mask_input, box).reshaped({box.shape[3], box.shape[4]});
    if (mask.dtype == DType::boolean) return keep_only(scores, mask);
    tile_.compute(Opcode::ADD, scores, scores, in_dtype(tile_, mask, DType::fp32).broadcast_to(scores.shape));
  }

  void hide_later_keys(const View& scores, const Block& block) const {
    const auto counting = [&](const Shape& shape, int64_t first) {
      const View numbers = tile_.allocate(shape, DType::int32);
      tile_.emit({.opcode = Opcode::IOTA, .dst = numbers, .number = Scalar(first).bits(DType::int32)});
      return in_dtype(tile_, numbers, DType::fp32).broadcast_to(scores.shape);
    };
    const View keys = counting({1, block.count}, 0);
    const View is_seen = tile_.allocate(scores.shape, DType::boolean);
    tile_.compute(Opcode::LESS_EQUAL, is_seen, keys, counting({rows_, 1}, box_.origin[query_axis] - block.first));
    keep_only(scores, is_seen);
  }

  /// Turns a block's scores into powers, below the largest score so far.
  void weigh(Block& block) const {
    using enum Opcode;
    const View scores = moved_to(tile_, CoreMemory::ub, block.passed).view;
    tile_.compute_with_number(MUL, scores, scores, fp32_bits(attention_.scale));
    if (attention_.mask) apply_mask(scores, block);
    if (attention_.causal && block.first + block.count - 1 > box_.origin[query_axis]) hide_later_keys(scores, block);
    const View column = tile_.allocate(largest_.shape, DType::fp32);
    block.correction = tile_.allocate(largest_.shape, DType::fp32);
    tile_.compute(ROW_MAX, column, scores);
    tile_.compute(MAXIMUM, column, column, largest_);
    tile_.compute(SUB, block.correction, largest_, column);
    tile_.compute(EXP, block.correction, block.correction);
    tile_.copy(largest_, column);
    tile_.compute(SUB, scores, scores, column.broadcast_to(scores.shape));
    tile_.compute(EXP, scores, scores);
    block.passed =
        moved_to(tile_, CoreMemory::workspace, {in_dtype(tile_, scores, attention_.dtype), rows_, block.count});
    tile_.compute(ROW_SUM, column, scores);
    tile_.compute(MUL, total_, total_, block.correction);
    tile_.compute(ADD, total_, total_, column);
  }

  void mix(Block& block) const {
    const Matrix powers = moved_to(tile_, CoreMemory::l0a, moved_to(tile_, CoreMemory::l1, block.passed));
    block.passed = new_matrix(tile_, CoreMemory::workspace, rows_, attention_.value_size, DType::fp32);
    for (int64_t first = 0, k = tile_.steps().k; first < attention_.value_size; first += k) {
      const Matrix values = moved_to(tile_, CoreMemory::l0b, block.values.columns_from(first, k));
      const Matrix sums = zeroed_sums(tile_, rows_, values.columns, DType::fp32);
      multiply(tile_, sums.view, powers, values);
      copy_matrix(tile_, {block.passed.view.slice(1, first, values.columns), rows_, values.columns}, sums);
    }
  }

  const Attention& attention_;
  CubeTile& tile_;
  Box box_;
  int64_t rows_;
  Matrix queries_;
  View largest_;
  View total_;
  View output_;
};

/// Each row of tiles has its own diagonal. The tiles before it are alike, and so are the empty ones after it.
Cuts causal_cuts(const Attention& attention, const Box& part, int axis) {
  if (axis == query_axis) return {.irregular = {{0, attention.keys}}};
  return axis == key_axis ? Cuts{.irregular = {{part.origin[query_axis], part.end(query_axis)}}} : Cuts();
}

int64_t attention_macs(const Attention& attention) {
  const int64_t rising = attention.causal ? std::min(attention.rows(), attention.keys) : 0;
  const int64_t pairs = checked_multiply(rising, rising + 1) / 2 + (attention.rows() - rising) * attention.keys;
  return volume({volume(attention.queries.with(3, 1).with(4, 1)), pairs, attention.key_size() + attention.value_size});
}

Product attention_product(const Attention& attention, const Shape& space) {
  const int64_t widest = std::max(attention.key_size(), attention.value_size);
  const auto tile = [=](CubeSteps& steps) {
    constexpr int64_t most_blocks = 16;
    steps.k = std::min(whole_steps(steps.k, fractal_side(attention.dtype)), widest);
    steps.depth = std::clamp<int64_t>(steps_over(attention.keys, steps.n), 1, std::min(steps.depth, most_blocks));
    return Shape{1, 1, 1, steps.m, attention.value_size, std::clamp<int64_t>(attention.keys, 1, steps.n * steps.depth)};
  };
  return {.space = {space, attention.dtype},
          .extents = {attention.rows(), attention.keys, widest},
          .tile = tile,
          .begin = [=](CubeTile& cube) { return AttentionTile::begin(attention, cube); },
          .step = [=](CubeTile& cube, const Product::Sums& sums) { AttentionTile(attention, cube, sums).step(); },
          .finish = [=](CubeTile& cube,
                        const Product::Sums& sums) { return AttentionTile(attention, cube, sums).finish(); }};
}

}  // namespace

Operation tiled_attention(const Attention& attention) {
  Shape space = attention.result();
  space.push_back(attention.keys);
  const Access keys{.axes = {0, 1, key_axis, Access::fixed}};
  Operation operation{.result = {attention.result(), attention.dtype},
                      .reduction = Reduction{.axes = AxisSet().set(key_axis)},
                      .access = {{.axes = {0, 1, 2, query_axis, Access::fixed}}, keys, keys},
                      .computes = true,
                      .product = attention_product(attention, space),
                      .macs = attention_macs(attention)};
  if (attention.mask) {
    Access mask{.axes = {0, 1, 2, query_axis, key_axis}};
    for (int axis = 0; axis < mask.rank(); ++axis)
      mask.axes[axis] = attention.mask->shape()[axis] == 1 ? Access::fixed : mask.axes[axis];
    operation.access.push_back(mask);
  }
  if (attention.causal) {
    operation.cuts_within = [=](const Box& part, int axis) { return causal_cuts(attention, part, axis); };
    for (int axis = 0; axis < space.rank(); ++axis)
      operation.cuts.push_back(causal_cuts(attention, Box::whole(space), axis));
  }
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) {
    const std::vector<double> values = true_attention(attention, inputs, 0).values;
    auto next = values.begin();
    generate<float>(result, [&] { return *next++; });
  };
  operation.error_bound = [=](std::span<const Tensor> inputs, int64_t depth) {
    auto [values, errors] = true_attention(attention, inputs, depth);
    for (std::size_t index = 0; index < errors.size(); ++index)
      errors[index] =
          std::isfinite(errors[index]) ? bound_after_rounding(values[index], errors[index], attention.dtype) : INFINITY;
    return errors;
  };
  return operation;
}

}  // namespace tilelab
