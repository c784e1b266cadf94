// The `matmul` operator. Its space is [batch..., K, M, N], so that the partial sums of a split K are whole matrices.
#include <tilelab/operators.hpp>
#include <tilelab/pad.hpp>
#include <tilelab/products.hpp>

#include "common.hpp"
#include "plain_loops.hpp"
#include "products/truth.hpp"

namespace tilelab {
namespace {

Shape batch_of(const Shape& shape) { return Shape(std::span(shape.begin(), shape.rank() - 2)); }

Shape followed_by(Shape shape, const Shape& more) {
  for (const int64_t extent : more) shape.push_back(extent);
  return shape;
}

struct Matmul {
  /// The result's batch axes.
  Shape batch;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  std::array<bool, 2> is_transposed{};
  Summing summing{};

  int k_axis() const { return batch.rank(); }
  Shape result() const { return followed_by(batch, {m, n}); }
  /// Whether K is the last axis of operand `input`.
  bool ends_in_k(int input) const { return is_transposed[input] == (input == 1); }
};

Matmul read_matmul(const Call& call) {
  const Shape& a = call.input(0).shape();
  const Shape& b = call.input(1).shape();
  if (std::min(a.rank(), b.rank()) < 2) {
    throw Error("in",
                fmt::format("matmul takes inputs of two axes or more, not {} and {}. Reshape a vector to a matrix.",
                            to_string(a), to_string(b)));
  }
  Matmul product{.batch = batch_of(a.rank() >= b.rank() ? a : b),
                 .is_transposed = {call.boolean("transpose_a"), call.boolean("transpose_b")}};
  const auto extents = [&](const Shape& shape, int input) {
    const std::pair last(shape[shape.rank() - 2], shape[shape.rank() - 1]);
    return product.ends_in_k(input) ? last : std::pair(last.second, last.first);
  };
  std::tie(product.m, product.k) = extents(a, 0);
  product.n = extents(b, 1).first;
  if (extents(b, 1).second != product.k) {
    throw Error("in", fmt::format("K is {} in {}, but {} in {}. Give both the same, or set transpose_a or transpose_b.",
                                  product.k, to_string(a), extents(b, 1).second, to_string(b)));
  }
  const Shape other = batch_of(a.rank() >= b.rank() ? b : a);
  for (int axis = 0; axis < other.rank(); ++axis) {
    int64_t& extent = product.batch[axis + product.batch.rank() - other.rank()];
    if (extent == 1) extent = other[axis];
  }
  if (!broadcasts_to(other, product.batch)) {
    throw Error("in",
                fmt::format("the leading axes of {} and {} don't broadcast. Make each pair equal, or one of them 1.",
                            to_string(a), to_string(b)));
  }
  if (product.batch.rank() + 3 > max_rank)
    throw Error("in", fmt::format("matmul takes at most {} leading axes. Merge some with reshape.", max_rank - 3));
  product.summing = read_summing(call, product.n);
  return product;
}

Access operand_access(const Matmul& product, const Shape& shape, int input) {
  Access access{.axes = Access::aligned(batch_of(shape), product.batch).axes};
  const int64_t own = product.k_axis() + 1 + input;
  access.axes.push_back(product.ends_in_k(input) ? own : product.k_axis());
  access.axes.push_back(product.ends_in_k(input) ? product.k_axis() : own);
  return access;
}

Product product_of(const Matmul& product) {
  const int axis = product.k_axis();
  const Summing summing = product.summing;
  const auto tile = [=](CubeSteps& steps) {
    const bool starts_on_fractals = steps.k % fractal_side(summing.operands) == 0;
    steps.depth = starts_on_fractals ? std::min(steps.depth, steps_over(product.k, steps.k)) : 1;
    return followed_by(Shape::filled(axis, 1), {std::min(steps.k * steps.depth, product.k), steps.m, steps.n});
  };
  const auto step = [=](CubeTile& cube, const Product::Sums& sums) {
    const auto load = [&](int input) {
      const Matrix stored = load_matrix(cube, input, cube.box_of(input), summing.operands);
      return product.is_transposed[input] ? stored.transposed() : stored;
    };
    const Matrix a = load(0);
    const Matrix b = load(1);
    for (int64_t first = 0, k = cube.steps().k; first < a.columns; first += k) {
      const Matrix left = moved_to(cube, CoreMemory::l0a, a.columns_from(first, k));
      multiply(cube, sums[0], left, moved_to(cube, CoreMemory::l0b, b.rows_from(first, k)), summing.hf32);
    }
  };
  const auto sums_in = [=](const Box& box) { return Matrix{{}, box.shape[axis + 1], box.shape[axis + 2]}; };
  return {.space = {followed_by(product.batch, {product.k, product.m, product.n}), summing.operands},
          .extents = {product.m, product.n, product.k},
          .tile = tile,
          .begin =
              [=](CubeTile& cube) {
                return Product::Sums{summing.begin(cube, sums_in(cube.box()).rows, sums_in(cube.box()).columns).view};
              },
          .step = step,
          .finish = [=](CubeTile& cube,
                        const Product::Sums& sums) { return summing.store(sums[0], sums_in(cube.box()).size()); }};
}

/// Each part of a split K would add the bias again, so only a product without a bias is split.
Reduction sum_over_k(const Matmul& product) {
  Reduction reduction{.axes = AxisSet().set(product.k_axis()), .accumulator = product.summing.accumulator()};
  if (product.summing.bias) return reduction;
  reduction.begin = [](Tile& tile, const Views& total) { tile.fill(total, 0); };
  reduction.merge = [](Tile& tile, const Views& total, const Views& parts) {
    const View sum = tile.allocate(total[0].shape, total[0].dtype);
    tile.compute(Opcode::COL_SUM, sum, parts);
    tile.compute(Opcode::ADD, total, total, sum);
  };
  reduction.finish = [summing = product.summing](Tile& tile, const Views& total) {
    return summing.finish(tile, total);
  };
  return reduction;
}

std::vector<double> matmul_sums(const Matmul& product, std::span<const Tensor> inputs, bool magnitudes) {
  const std::array operands = {doubles_of(inputs[0], magnitudes), doubles_of(inputs[1], magnitudes)};
  std::vector<double> sums(volume(product.result()));
  double* next = sums.data();
  for_each_index(product.batch, [&](const Dims& index) {
    const auto operand = [&](int input) {
      const Shape& shape = inputs[input].shape();
      const auto offset_on = broadcast_offsets(batch_of(shape), product.batch);
      int64_t matrix = 0;
      for (int axis = 0; axis < index.rank(); ++axis) matrix += offset_on(axis, index[axis]);
      const int64_t rows = shape[shape.rank() - 2];
      const int64_t columns = shape[shape.rank() - 1];
      const PlainMatrix stored{operands[input].data() + matrix * rows * columns, rows, columns};
      return product.is_transposed[input] ? stored.transposed() : stored;
    };
    plain_product(operand(0), operand(1), next);
    next += product.m * product.n;
  });
  if (!product.summing.bias) return sums;
  const std::vector<double> bias = doubles_of(inputs[bias_input], magnitudes);
  for (std::size_t index = 0; index < sums.size(); ++index) sums[index] += bias[index % bias.size()];
  return sums;
}

/// With one `b` for the whole batch, the batch's rows are one tall matrix, which fills the tiles.
bool merges_batch(const Matmul& product, const Call& call) {
  return volume(product.batch) > 1 && volume(batch_of(call.input(1).shape())) == 1 && !product.is_transposed[0] &&
         !call.input(0).has_slack();
}

/// The same product, with its operands converted to a form that a cube core can take.
Value prepared_matmul(const Matmul& product, bool merges, std::span<const Value> given) {
  std::vector<Value> inputs = {in_rows(given[0], "a"), in_rows(given[1], "b")};
  if (product.summing.bias) inputs.push_back(usable_bias(given[bias_input]));
  for (int input = 0; input < 2 && product.k == 0; ++input) {
    const DimList one_term = product.ends_in_k(input) ? DimList{0, 1} : DimList{0, 0, 0, 1};
    inputs[input] = pad(inputs[input], one_term).named(input == 0 ? "a" : "b");
  }
  if (merges)
    inputs[0] = in_shape(inputs[0], {volume(product.batch) * product.m, std::max<int64_t>(1, product.k)}, "rows");
  Attributes attributes = product.summing.attributes();
  attributes.insert({{"transpose_a", product.is_transposed[0]}, {"transpose_b", product.is_transposed[1]}});
  const Value sums = call(builtin_operators().find("matmul"), inputs, attributes).named("product");
  return in_layout(in_shape(sums, product.result(), "batches"), given[0].type().layout());
}

Operation bind_matmul(const Call& call) {
  const Matmul product = read_matmul(call);
  const Summing& summing = product.summing;
  Operation operation{.result = call.input().result(product.result()).with_dtype(summing.result)};
  const bool merges = merges_batch(product, call);
  if (merges || product.k == 0 || summing.bias == DType::bf16 || summing.bias == DType::int8 ||
      call.input(0).layout() == Layout::tile || call.input(1).layout() == Layout::tile) {
    operation.decomposition = [=](std::span<const Value> inputs) { return prepared_matmul(product, merges, inputs); };
    return operation;
  }
  operation.reduction = sum_over_k(product);
  operation.product = product_of(product);
  operation.macs = volume(operation.product->space.shape());
  operation.access = {operand_access(product, call.input(0).shape(), 0),
                      operand_access(product, call.input(1).shape(), 1)};
  if (summing.bias) operation.access.push_back({.axes = {product.k_axis() + 2}});
  describe_sums(operation, summing, [=](std::span<const Tensor> inputs, bool magnitudes) {
    return matmul_sums(product, inputs, magnitudes);
  });
  return operation;
}

bool swaps_last_axes(const Call& call) {
  const int rank = call.input().rank();
  if (call.op().name == "transpose") {
    const std::vector<int64_t> axes = call.integers("axes");
    const auto [low, high] = std::minmax({call.checked_axis("axes", axes[0]), call.checked_axis("axes", axes[1])});
    return low == rank - 2 && high == rank - 1;
  }
  if (call.op().name != "permute") return false;
  const Dims axes = call.axes("axes");
  return axes[rank - 1] == rank - 2 && axes[rank - 2] == rank - 1 && std::ranges::is_sorted(batch_of(axes));
}

std::optional<Fold> fold_matmul(const Call& producer, const Call& reader, int input) {
  if (reader.op().name != "matmul") return fold_into_store(producer, reader);
  if (input == bias_input || !swaps_last_axes(producer)) return std::nullopt;
  const std::string key = input == 0 ? "transpose_a" : "transpose_b";
  return Fold{.keeps = Fold::Keeps::reader, .reader = {{key, !reader.boolean(key)}}};
}

}  // namespace

void register_matmul(Registry& registry) {
  using enum AttributeType;
  std::vector<AttributeSchema> attributes = {
      {.name = "transpose_a", .type = boolean, .summary = "a is [..., K, M].", .fallback = false},
      {.name = "transpose_b", .type = boolean, .summary = "b is [..., N, K].", .fallback = false}};
  std::ranges::move(summing_schemas(), std::back_inserter(attributes));
  registry.add({.name = "matmul",
                .summary = "a [..., M, K] times b [..., K, N], whose leading axes broadcast; then perhaps a bias [N].",
                .inputs = 2,
                .attributes = attributes,
                .bind = bind_matmul,
                .most_inputs = 3,
                .fold = fold_matmul,
                .kind = Operator::Kind::product});
}

Value matmul(const Value& a, const Value& b, const MatmulOptions& options) {
  std::vector<Value> inputs = {a, b};
  if (options.bias) inputs.push_back(*options.bias);
  Attributes attributes = {
      {"transpose_a", options.transpose_a}, {"transpose_b", options.transpose_b}, {"hf32", options.hf32}};
  if (options.dtype) attributes.emplace("dtype", *options.dtype);
  return call(builtin_operators().find("matmul"), inputs, std::move(attributes));
}

}  // namespace tilelab
