// The sum, mean, maximum and minimum over axes.
#include <cmath>
#include <limits>
#include <numeric>
#include <tilelab/operators.hpp>
#include <tilelab/reduce.hpp>
#include <utility>

#include "accuracy.hpp"
#include "common.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

struct Reducer {
  std::string_view name;
  std::string_view summary;
  Opcode row, column, pair;
  bool divides = false;

  bool sums() const { return pair == Opcode::ADD; }
};

constexpr std::array<Reducer, 4> reducers = {{
    {"reduce_sum", "Sums over axes; floats in fp32, integers wrapping.", Opcode::ROW_SUM, Opcode::COL_SUM, Opcode::ADD},
    {"reduce_mean", "Averages floats over axes, in fp32.", Opcode::ROW_SUM, Opcode::COL_SUM, Opcode::ADD, true},
    {"reduce_max", "The maximum over axes. NaN propagates.", Opcode::ROW_MAX, Opcode::COL_MAX, Opcode::MAXIMUM},
    {"reduce_min", "The minimum over axes. NaN propagates.", Opcode::ROW_MIN, Opcode::COL_MIN, Opcode::MINIMUM},
}};

/// Merges neighbouring axes that are both kept or both reduced, to make the rows as long as possible.
void merge_axes(View& accumulator, View& input) {
  Shape merged;
  Shape kept;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (input.shape[axis] == 1) continue;
    const int last = merged.rank() - 1;
    if (last >= 0 && (kept[last] == 1) == (accumulator.shape[axis] == 1)) {
      merged[last] *= input.shape[axis];
      kept[last] *= accumulator.shape[axis];
    } else {
      merged.push_back(input.shape[axis]);
      kept.push_back(accumulator.shape[axis]);
    }
  }
  input = input.reshaped(merged);
  accumulator = accumulator.reshaped(kept);
}

void accumulate(Tile& tile, const Reducer& reducer, View accumulator, View terms) {
  if (terms.shape != accumulator.shape && terms.is_dense() && accumulator.is_dense()) merge_axes(accumulator, terms);
  const auto step = [&](Opcode opcode, const Shape& shape) {
    const View next = tile.allocate(shape, accumulator.dtype);
    tile.compute(opcode, next, terms);
    terms = next;
  };
  if (const int last = terms.rank() - 1; last >= 0) {
    if (const Shape rows = accumulator.shape.with(last, terms.shape[last]); rows != terms.shape)
      step(reducer.column, rows);
    if (accumulator.shape != terms.shape) step(reducer.row, accumulator.shape);
  }
  if (terms.dtype != accumulator.dtype) step(Opcode::CAST, accumulator.shape);
  tile.compute(reducer.pair, accumulator, accumulator, terms);
}

Reduction reduction_of(const Reducer& reducer, AxisSet axes, DType dtype, int64_t terms) {
  const DType wide = arithmetic_dtype(dtype);
  const Bits identity = (reducer.sums()                    ? Scalar(0)
                         : reducer.pair == Opcode::MAXIMUM ? Scalar::min()
                                                           : Scalar::max())
                            .bits(wide);
  const auto combine = [&reducer](Tile& tile, const View& accumulator, const View& input) {
    accumulate(tile, reducer, accumulator, input);
  };
  return {
      .axes = axes,
      .accumulator = wide,
      .begin = [=](Tile& tile, const View& accumulator) { tile.fill(accumulator, identity); },
      .combine = combine,
      .merge = combine,
      .finish =
          [=, &reducer](Tile& tile, const View& accumulator) {
            if (reducer.divides)
              tile.compute_with_number(Opcode::DIV, accumulator, accumulator, Scalar(terms).bits(wide));
            const View result = tile.allocate(accumulator.shape, dtype);
            tile.convert(result, accumulator);
            return result;
          },
      .lanewise = true,
      .adds = reducer.sums() && is_float(dtype),
  };
}

/// Folds every input element into the total of its result element, in row-major order.
template <typename Number, typename Total, typename Fold>
std::vector<Total> fold_input(const Tensor& input, const Shape& kept, Total identity, const Fold& fold) {
  std::vector<Total> totals(volume(kept), identity);
  ElementReader<Number> terms(input);
  for_each_offset(input.shape(), broadcast_offsets(kept, input.shape()),
                  [&](std::optional<int64_t> place) { totals[*place] = fold(totals[*place], terms.next()); });
  return totals;
}

template <typename Number, typename Total>
void reduce_reference(const Reducer& reducer, const Tensor& input, const Shape& kept, int64_t terms, Tensor& result) {
  using Limits = std::numeric_limits<Total>;
  const Total top = Limits::has_infinity ? Limits::infinity() : Limits::max();
  const Total bottom = Limits::has_infinity ? -top : Limits::lowest();
  std::vector<Total> totals;
  if (reducer.sums()) {
    totals = fold_input<Number, Total>(input, kept, 0, [](Total total, Number x) {
      if constexpr (std::is_integral_v<Total>)
        return static_cast<Total>(static_cast<Bits>(total) + static_cast<Bits>(x));
      return total + x;
    });
  } else if (reducer.pair == Opcode::MAXIMUM) {
    totals = fold_input<Number, Total>(input, kept, bottom,
                                       [](Total total, Total x) { return x > total || std::isnan(x) ? x : total; });
  } else {
    totals = fold_input<Number, Total>(input, kept, top,
                                       [](Total total, Total x) { return x < total || std::isnan(x) ? x : total; });
  }
  auto total = totals.begin();
  generate<Number>(result, [&] { return *total++ / static_cast<Total>(reducer.divides ? terms : 1); });
}

/// Bounds the fp32 error of `depth` additions, plus one rounding to the dtype.
std::vector<double> sum_error_bound(const Tensor& input, const Shape& kept, int64_t terms, int64_t depth,
                                    bool divides) {
  struct Sums {
    double signed_sum = 0;
    double magnitude = 0;
  };
  const double divisor = divides ? static_cast<double>(terms) : 1;
  std::vector<double> bounds;
  for (const Sums& sums : fold_input<float>(input, kept, Sums(), [](Sums total, float x) {
         return Sums{total.signed_sum + x, total.magnitude + std::abs(x)};
       })) {
    // No partial sum exceeds the sum of all terms of one sign.
    const double peak = (sums.magnitude + std::abs(sums.signed_sum)) / 2;
    const double drift = static_cast<double>(std::min(terms, depth)) * 0x1p-24 * sums.magnitude / divisor;
    const bool may_overflow = std::isfinite(peak) && peak > std::numeric_limits<float>::max();
    // A mean rounds twice more, perhaps among the subnormals.
    const double error = drift + (divides ? 0x1p-23 * sums.magnitude / divisor + 0x1p-149 : 0);
    bounds.push_back(may_overflow ? INFINITY : bound_after_rounding(sums.signed_sum / divisor, error, input.dtype()));
  }
  return bounds;
}

Operation bind_reduce(const Reducer& reducer, const Call& call) {
  const TensorType& input = call.input();
  reducer.divides ? require_float(call, reducer.name) : require_arithmetic(call, reducer.name);
  if (call.has("axes") && call.integers("axes").empty()) {
    throw Error("axes",
                "is empty, and frameworks disagree on what that means. Name the axes, or leave it out for all.");
  }
  AxisSet axes;
  for (const int64_t axis : call.axes("axes")) axes.set(axis);
  Shape kept = input.shape();
  Shape shape;
  int64_t terms = 1;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (axes[axis] && kept[axis] == 0 && !reducer.sums()) {
      throw Error("axes", fmt::format("axis {} is empty, so {} has no answer. Reduce only axes with elements.", axis,
                                      reducer.name));
    }
    if (axes[axis]) terms *= std::exchange(kept[axis], 1);
    if (!axes[axis] || call.boolean("keepdims")) shape.push_back(kept[axis]);
  }
  const auto reference = is_float(input.dtype()) ? reduce_reference<float, double> : reduce_reference<int64_t, int64_t>;
  Operation operation{
      .result = input.result(shape),
      .reduction = reduction_of(reducer, axes, input.dtype(), terms),
      .reference = [=, &reducer](std::span<const Tensor> inputs,
                                 Tensor& result) { reference(reducer, inputs[0], kept, terms, result); },
      .access = {Access::aligned(input.shape(), input.shape())},
      .computes = true,
  };
  if (reducer.sums() && is_float(input.dtype())) {
    operation.error_bound = [=, &reducer](std::span<const Tensor> inputs, int64_t depth) {
      return sum_error_bound(inputs[0], kept, terms, depth, reducer.divides);
    };
  }
  return operation;
}

Value call_reduce(std::string_view name, const Value& input, const ReduceOptions& options) {
  Attributes attributes = {{"keepdims", options.keepdims}};
  if (options.axes) attributes.emplace("axes", *options.axes);
  return call(builtin_operators().find(name), {input}, std::move(attributes));
}

}  // namespace

void register_reduce(Registry& registry) {
  for (const Reducer& reducer : reducers) {
    registry.add({
        .name = std::string(reducer.name),
        .summary = std::string(reducer.summary),
        .attributes =
            {{.name = "axes", .type = AttributeType::integers, .summary = "The axes to reduce. All by default."},
             {.name = "keepdims", .type = AttributeType::boolean, .summary = "Keep them, 1 long.", .fallback = false}},
        .bind = [&reducer](const Call& call) { return bind_reduce(reducer, call); },
    });
  }
}

Value reduce_sum(const Value& input, const ReduceOptions& options) { return call_reduce("reduce_sum", input, options); }
Value reduce_mean(const Value& input, const ReduceOptions& options) {
  return call_reduce("reduce_mean", input, options);
}
Value reduce_max(const Value& input, const ReduceOptions& options) { return call_reduce("reduce_max", input, options); }
Value reduce_min(const Value& input, const ReduceOptions& options) { return call_reduce("reduce_min", input, options); }

}  // namespace tilelab
