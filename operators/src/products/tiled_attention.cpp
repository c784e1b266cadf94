// A tile is m queries and two halves, each of `depth` blocks of n keys. Each stage runs for both halves before the next
// begins, so that the cube multiplies one half while the vector cores work on the other:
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

  /// Loads the queries into L1, and starts each query's largest score, sum of exponentials and output.
  static Product::Sums begin(const Attention& attention, CubeTile& tile) {
    const int64_t rows = tile.box().shape[query_axis];
    const auto filled = [&](int64_t columns, double number) {
      const View view = tile.allocate({rows, columns}, DType::fp32);
      tile.fill(view, fp32_bits(number));
      return view;
    };
    // The largest score starts finite, so that a row whose keys are all masked gives zeros and no NaN.
    return {load_matrix(tile, 0, tile.box_of(0), attention.dtype).view, filled(1, std::numeric_limits<float>::lowest()),
            filled(1, 0), filled(attention.value_size, 0)};
  }

  void step() {
    const int64_t end = attention_.causal ? std::min(box_.end(key_axis), box_.end(query_axis)) : box_.end(key_axis);
    const int64_t length = tile_.steps().n * tile_.steps().depth;
    std::vector<Half> halves;
    for (int64_t first = box_.origin[key_axis]; first < end; first += length)
      halves.push_back({first, std::min(length, end - first)});
    for (Half& half : halves) score(half);
    for (Half& half : halves) weigh(half);
    for (Half& half : halves) mix(half);
    for (const Half& half : halves) {
      for_each_band(attention_.value_size, [&](int64_t first, int64_t count) {
        const View mixed = moved_to(tile_, CoreMemory::ub, band_of(half.passed, first, count)).view;
        const View output = output_.slice(0, first, count);
        tile_.compute(Opcode::MUL, output, output, half.correction.slice(0, first, count).broadcast_to(output.shape));
        tile_.compute(Opcode::ADD, output, output, mixed);
      });
    }
  }

  MicroOp finish() const {
    // The largest score's exponential is 1, so only a row without keys sums to less than 1.
    tile_.compute_with_number(Opcode::MAXIMUM, total_, total_, fp32_bits(1));
    const View means = tile_.allocate(output_.shape, DType::fp32);
    tile_.compute(Opcode::DIV, means, output_, total_.broadcast_to(output_.shape));
    return {.a = in_dtype(tile_, means, attention_.dtype).reshaped({1, 1, 1, rows_, attention_.value_size})};
  }

 private:
  struct Half {
    int64_t first;
    int64_t count;
    /// The matrix that the previous stage left in the workspace.
    Matrix passed{};
    /// The factor that scales down the earlier keys' sums, if this half has a larger score.
    View correction{};
  };

  /// Some rows, or some columns, of a matrix in the workspace.
  static Matrix band_of(const Matrix& matrix, int64_t first, int64_t count) {
    return {matrix.view.slice(0, first, count), count, matrix.columns};
  }
  static Matrix strip_of(const Matrix& matrix, int64_t first, int64_t count) {
    count = std::min(count, matrix.columns - first);
    return {matrix.view.slice(1, first, count), matrix.rows, count};
  }

  /// Splits the rows into bands that each fill a sixth of the vector cores' UBs. Bands start on blocks.
  template <typename Visit>
  void for_each_band(int64_t columns, const Visit& visit) const {
    constexpr int64_t band_elements = 16384;
    const int64_t lanes = fractal_columns(DType::fp32);
    const int64_t height = std::max(lanes, band_elements / columns / lanes * lanes);
    for (int64_t first = 0; first < rows_; first += height) visit(first, std::min(height, rows_ - first));
  }

  /// Keys, values and powers take turns on four L1 buffers, so that two pairs of operands can be in flight.
  Matrix next_in_l1(int64_t rows, int64_t columns) {
    constexpr std::size_t ways = 4;
    const int64_t widest = std::max({rows_, attention_.key_size(), attention_.value_size});
    if (in_l1_.size() < ways)
      in_l1_.push_back(tile_.allocate_in(CoreMemory::l1, {elements_in_l1(tile_.steps().n, widest, attention_.dtype)},
                                         attention_.dtype));
    return matrix_in_l1(in_l1_[turns_++ % ways], rows, columns);
  }

  Matrix load_block(int input, int64_t first, int64_t count) {
    const Box box = tile_.box_of(input).with(2, first, first + count);
    const Matrix block = next_in_l1(count, box.shape[3]);
    tile_.load_to_l1(block.view, input, box, block.size());
    return block;
  }

  void score(Half& half) {
    half.passed = new_matrix(tile_, CoreMemory::workspace, rows_, half.count, DType::fp32);
    for (int64_t key = 0; key < half.count; key += tile_.steps().n) {
      const Matrix strip = strip_of(half.passed, key, tile_.steps().n);
      const Matrix keys = load_block(1, half.first + key, strip.columns).transposed();
      const Matrix scores = zeroed_sums(tile_, rows_, strip.columns, DType::fp32);
      for (int64_t first = 0, k = tile_.steps().k; first < keys.rows; first += k) {
        const Matrix left = moved_to(tile_, CoreMemory::l0a, queries_.columns_from(first, k));
        multiply(tile_, scores.view, left, moved_to(tile_, CoreMemory::l0b, keys.rows_from(first, k)));
      }
      copy_matrix(tile_, strip, scores);
    }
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

  /// `query` and `key` are the indices of the first row and the first column of `scores`.
  void apply_mask(const View& scores, int64_t query, int64_t key) const {
    Box box = tile_.box_of(mask_input);
    const Shape& shape = attention_.mask.value().shape();
    if (shape[3] > 1) box = box.with(3, query, query + scores.shape[0]);
    if (shape[4] > 1) box = box.with(4, key, key + scores.shape[1]);
    const View mask = tile_.load(mask_input, box).reshaped({box.shape[3], box.shape[4]});
    if (mask.dtype == DType::boolean) return keep_only(scores, mask);
    tile_.compute(Opcode::ADD, scores, scores, in_dtype(tile_, mask, DType::fp32).broadcast_to(scores.shape));
  }

  void hide_later_keys(View scores, int64_t query, int64_t key) const {
    // Every query of the band sees all the keys that the band's first query sees.
    const int64_t seen = std::max<int64_t>(0, query - key) / fractal_row_bytes * fractal_row_bytes;
    if (key + scores.shape[1] - 1 <= query) return;
    scores = scores.slice(1, seen, scores.shape[1] - seen);
    const auto counting = [&](const Shape& shape, int64_t first) {
      const View numbers = tile_.allocate(shape, DType::int32);
      tile_.emit({.opcode = Opcode::IOTA, .dst = numbers, .number = Scalar(first).bits(DType::int32)});
      return in_dtype(tile_, numbers, DType::fp32).broadcast_to(scores.shape);
    };
    const View keys = counting({1, scores.shape[1]}, 0);
    const View is_seen = tile_.allocate(scores.shape, DType::boolean);
    tile_.compute(Opcode::LESS_EQUAL, is_seen, keys, counting({scores.shape[0], 1}, query - key - seen));
    keep_only(scores, is_seen);
  }

  /// Turns a half's scores into powers: exp(score - the largest score so far).
  void weigh(Half& half) const {
    using enum Opcode;
    const Matrix powers = new_matrix(tile_, CoreMemory::workspace, rows_, half.count, attention_.dtype);
    const View largest = tile_.allocate(largest_.shape, DType::fp32);
    const View sums = tile_.allocate(largest_.shape, DType::fp32);
    for_each_band(half.count, [&](int64_t first, int64_t count) {
      const auto own = [&](const View& column) { return column.slice(0, first, count); };
      const View scores = moved_to(tile_, CoreMemory::ub, band_of(half.passed, first, count)).view;
      tile_.compute_with_number(MUL, scores, scores, fp32_bits(attention_.scale));
      if (attention_.mask) apply_mask(scores, box_.origin[query_axis] + first, half.first);
      if (attention_.causal) hide_later_keys(scores, box_.origin[query_axis] + first, half.first);
      tile_.compute(ROW_MAX, own(largest), scores);
      tile_.compute(MAXIMUM, own(largest), own(largest), own(largest_));
      tile_.compute(SUB, scores, scores, own(largest).broadcast_to(scores.shape));
      tile_.compute(EXP, scores, scores);
      copy_matrix(tile_, band_of(powers, first, count), {in_dtype(tile_, scores, attention_.dtype), count, half.count});
      tile_.compute(ROW_SUM, own(sums), scores);
    });
    half.passed = powers;
    half.correction = tile_.allocate(largest_.shape, DType::fp32);
    tile_.compute(SUB, half.correction, largest_, largest);
    tile_.compute(EXP, half.correction, half.correction);
    tile_.copy(largest_, largest);
    tile_.compute(MUL, total_, total_, half.correction);
    tile_.compute(ADD, total_, total_, sums);
  }

  void mix(Half& half) {
    const Matrix sums = zeroed_sums(tile_, rows_, attention_.value_size, DType::fp32);
    for (int64_t key = 0; key < half.count; key += tile_.steps().n) {
      const Matrix strip = strip_of(half.passed, key, tile_.steps().n);
      const Matrix values = load_block(2, half.first + key, strip.columns);
      const Matrix powers = next_in_l1(rows_, strip.columns);
      copy_matrix(tile_, powers, strip);
      const Matrix left = moved_to(tile_, CoreMemory::l0a, powers);
      for (int64_t first = 0, k = tile_.steps().k; first < attention_.value_size; first += k)
        multiply(tile_, sums.columns_from(first, k).view, left,
                 moved_to(tile_, CoreMemory::l0b, values.columns_from(first, k)));
    }
    half.passed = moved_to(tile_, CoreMemory::workspace, sums);
  }

  const Attention& attention_;
  CubeTile& tile_;
  Box box_;
  int64_t rows_;
  Matrix queries_;
  View largest_;
  View total_;
  View output_;
  std::vector<View> in_l1_;
  std::size_t turns_ = 0;
};

/// Each row of tiles has its own diagonal. The tiles before the diagonal are alike, as are the empty tiles after it.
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
    steps.depth = std::clamp<int64_t>(steps_over(attention.keys, 2 * steps.n), 1, std::min(steps.depth, most_blocks));
    return Shape{
        1, 1, 1, steps.m, attention.value_size, std::clamp<int64_t>(attention.keys, 1, 2 * steps.n * steps.depth)};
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
    Attention unmasked = attention;
    unmasked.causal = false;
    if (attention.rows() > 256) operation.even_form = std::make_shared<const Operation>(tiled_attention(unmasked));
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
