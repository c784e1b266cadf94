// `cumsum`. A tile holds a short axis whole. Along a longer axis, a core carries the sum from tile to tile. A few long
// rows would leave most cores idle, so they are cut into pieces, and each piece starts from the earlier pieces' sum.
#include <tilelab/indexing.hpp>
#include <tilelab/operators.hpp>
#include <tilelab/pad.hpp>
#include <tilelab/rearrange.hpp>
#include <tilelab/reduce.hpp>

#include "accuracy.hpp"
#include "common.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

constexpr int64_t longest_whole_axis = 512;

/// A scan in log2(length) steps. Each step adds the sums that lie twice as far back as in the step before.
View running_sums(Tile& tile, const View& terms, int axis) {
  const View sums = tile.allocate(terms.shape, arithmetic_dtype(terms.dtype));
  tile.convert(sums, terms);
  for (int64_t distance = 1; distance < terms.shape[axis]; distance *= 2) {
    const View earlier = tile.allocate(sums.shape, sums.dtype);
    tile.emit({.opcode = Opcode::PAD,
               .dst = earlier,
               .a = sums.slice(axis, 0, terms.shape[axis] - distance),
               .number = 0,
               .at = Dims::filled(terms.rank(), 0).with(axis, distance)});
    tile.compute(Opcode::ADD, sums, sums, earlier);
  }
  return sums;
}

Reduction carrying(int axis, DType dtype) {
  const auto combine = [=](Tile& tile, const Views& carried, const View& terms) {
    const View sums = running_sums(tile, terms, axis);
    tile.compute(Opcode::ADD, sums, sums, carried[0].broadcast_to(sums.shape));
    tile.copy(carried, sums.slice(axis, sums.shape[axis] - 1, 1));
    tile.store(in_dtype(tile, sums, dtype), tile.box());
  };
  return {.axes = AxisSet().set(axis),
          .accumulator = arithmetic_dtype(dtype),
          .begin = [](Tile& tile, const Views& carried) { tile.fill(carried, 0); },
          .combine = combine,
          .stores = true};
}

Value in_pieces(const Value& input, int axis) {
  const TensorType type = input.type();
  const int64_t length = type.shape()[axis];
  int64_t piece = longest_whole_axis;
  while (length % piece != 0 && piece > longest_whole_axis / 4) --piece;
  if (length % piece != 0) piece = longest_whole_axis;
  const int64_t pieces = (length + piece - 1) / piece;
  const Shape padded = type.shape().with(axis, pieces * piece);
  Shape cut;
  for (int own = 0; own < padded.rank(); ++own) {
    if (own == axis) cut.push_back(pieces);
    cut.push_back(own == axis ? piece : padded[own]);
  }
  // Each of the two passes makes its own terms, so that they are never stored.
  const auto terms = [&] {
    const Value rows = reshape(padded == type.shape() ? input : pad_to(input, padded), cut);
    return type.dtype() == arithmetic_dtype(type.dtype()) ? rows : cast(rows, DType::fp32);
  };
  const Value totals = reduce_sum(terms(), {.axes = DimList{axis + 1}, .keepdims = true}).named("totals");
  const Value before =
      pad(cumsum(totals, axis).named("ends"), {1, -1}, {.convention = PadConvention::onnx, .axes = DimList{axis}});
  Value sums = cumsum(terms(), axis + 1).named("pieces") + before;
  if (sums.type().dtype() != type.dtype()) sums = cast(sums, type.dtype());
  sums = reshape(sums, padded);
  return padded == type.shape() ? sums : pad_to(sums, type.shape());
}

/// The running sums of `term(element)` in row-major order, by one plain pass.
template <typename Number, typename Sum, typename Term>
std::vector<Sum> plain_sums(const Tensor& input, int axis, const Term& term) {
  const int64_t step = dense_strides(input.shape())[axis];
  std::vector<Sum> sums(volume(input.shape()));
  ElementReader<Number> reader(input);
  for (int64_t at = 0; at < std::ssize(sums); ++at)
    sums[at] = term(static_cast<Sum>(reader.next())) + (at / step % input.shape()[axis] == 0 ? 0 : sums[at - step]);
  return sums;
}

template <typename Number, typename Sum>
void cumsum_reference(const Tensor& input, int axis, Tensor& result) {
  const std::vector<Sum> sums = plain_sums<Number, Sum>(input, axis, std::identity());
  auto next = sums.begin();
  generate<Number>(result, [&] { return *next++; });
}

std::vector<double> cumsum_error_bound(const Tensor& input, int axis, int64_t additions) {
  std::vector<double> bounds = plain_sums<float, double>(input, axis, std::identity());
  const std::vector<double> sizes = plain_sums<float, double>(input, axis, [](double term) { return std::abs(term); });
  for (std::size_t at = 0; at < bounds.size(); ++at) {
    const bool may_overflow = std::isfinite(sizes[at]) && sizes[at] > std::numeric_limits<float>::max();
    const double error = static_cast<double>(additions) * 0x1p-24 * sizes[at];
    bounds[at] = may_overflow ? INFINITY : bound_after_rounding(bounds[at], error, input.dtype());
  }
  return bounds;
}

Operation bind_cumsum(const Call& call) {
  require_arithmetic(call, "cumsum");
  const TensorType& input = call.input();
  const DType dtype = input.dtype();
  const int axis = call.axis("axis");
  const int64_t length = input.shape()[axis];
  Operation operation{.result = input.result(input.shape()),
                      .reference =
                          [=](std::span<const Tensor> inputs, Tensor& result) {
                            (is_float(dtype) ? cumsum_reference<float, double>
                                             : cumsum_reference<int64_t, std::uint64_t>)(inputs[0], axis, result);
                          },
                      .access = {Access::aligned(input.shape(), input.shape())},
                      .computes = true};
  constexpr int64_t few_rows = 32;
  const bool is_cut =
      length >= 16 * longest_whole_axis && volume(input.shape()) / length < few_rows && input.rank() < max_rank;
  if (length <= longest_whole_axis) {
    operation.whole_axes.set(axis);
    operation.expand = [=](Tile& tile) {
      return in_dtype(tile, running_sums(tile, tile.load(0, tile.box()), axis), dtype);
    };
  } else if (is_cut) {
    operation.decomposition = [=](std::span<const Value> inputs) { return in_pieces(inputs[0], axis); };
  } else {
    operation.reduction = carrying(axis, dtype);
  }
  // Beside `depth`, a term passes through the steps within a tile or, in pieces, through a sum and two scans.
  const int64_t steps = is_cut ? 128 + length / (longest_whole_axis / 4) : 16;
  if (is_float(dtype)) {
    operation.error_bound = [=](std::span<const Tensor> inputs, int64_t depth) {
      return cumsum_error_bound(inputs[0], axis, steps + depth);
    };
  }
  return operation;
}

}  // namespace

void register_cumsum(Registry& registry) {
  registry.add({.name = "cumsum",
                .summary = "The running sums along an axis. Floats are added in fp32.",
                .attributes = {{.name = "axis", .summary = "The axis to run along.", .fallback = int64_t{-1}}},
                .bind = bind_cumsum});
}

Value cumsum(const Value& input, int axis) {
  return call(builtin_operators().find("cumsum"), {input}, {{"axis", int64_t{axis}}});
}

}  // namespace tilelab
