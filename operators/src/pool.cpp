// `max_pool` and `avg_pool`. A tile pools one axis after another, so a window of 3 x 3 takes 2 + 2 steps.
#include <algorithm>
#include <cmath>
#include <limits>
#include <tilelab/operators.hpp>
#include <tilelab/pool.hpp>
#include <tilelab/reduce.hpp>

#include "accuracy.hpp"
#include "common.hpp"
#include "plain_loops.hpp"
#include "windows/sliding.hpp"

namespace tilelab {
namespace {

struct Pool {
  Sliding sliding;
  DType dtype;
  bool averages;
  bool counts_pads;

  Opcode opcode() const { return averages ? Opcode::ADD : Opcode::MAXIMUM; }
  /// The chip has no arithmetic in bf16 or in bytes, and one cast serves all the steps.
  DType working_dtype() const {
    if (averages || dtype == DType::bf16) return DType::fp32;
    return size_of(dtype) == 1 ? DType::fp16 : dtype;
  }
  /// The indices on an axis that count towards an average.
  Cuts::Range counted(const Slide& slide) const {
    return counts_pads ? Cuts::Range{-slide.before, slide.length + slide.after} : Cuts::Range{0, slide.length};
  }
};

/// Combines the halves of a long window until one tap is left. `first` is the first tap at each place.
View fold_taps(Tile& tile, Opcode opcode, const View& first, int64_t taps, int64_t tap_stride) {
  View terms = first;
  terms.shape.push_back(taps);
  terms.strides.push_back(tap_stride);
  const int last = first.rank();
  while (terms.shape[last] > 1) {
    const int64_t pairs = terms.shape[last] / 2;
    const int64_t half = terms.shape[last] - pairs;
    const View folded = tile.allocate(terms.shape.with(last, half), terms.dtype);
    tile.compute(opcode, folded.slice(last, 0, pairs), terms.slice(last, 0, pairs), terms.slice(last, half, pairs));
    if (pairs < half) tile.copy(folded.slice(last, pairs, 1), terms.slice(last, pairs, 1));
    terms = folded;
  }
  return terms.reshaped(first.shape);
}

/// Pools one axis. The order of the steps doesn't depend on the tile, so neither does a sum's rounding.
View pool_axis(Tile& tile, Opcode opcode, const View& source, int axis, const Slide& slide) {
  constexpr int64_t most_single_taps = 64;
  const auto tap = [&](int64_t number) { return slide.under_tap(source, axis, number, tile.box().shape[axis]); };
  if (slide.taps == 1) return tap(0);
  if (slide.taps > most_single_taps && source.rank() < max_rank)
    return fold_taps(tile, opcode, tap(0), slide.taps, source.strides[axis] * slide.dilation);
  const View pooled = tile.allocate(tap(0).shape, source.dtype);
  for (int64_t number = 1; number < slide.taps; ++number)
    tile.compute(opcode, pooled, number == 1 ? tap(0) : pooled, tap(number));
  return pooled;
}

int64_t counted_taps(const Pool& pool, const Slide& slide, int64_t place) {
  const auto taps_before = [&](int64_t index) {
    return std::clamp<int64_t>((index - slide.start(place) + slide.dilation - 1) / slide.dilation, 0, slide.taps);
  };
  return taps_before(pool.counted(slide).to) - taps_before(pool.counted(slide).from);
}

/// A window's count is the product of its counted taps on each axis, which fall short only near the axis's ends.
void divide_by_counts(Tile& tile, const Pool& pool, const View& sums) {
  const Box box = tile.box();
  const auto number = [](int64_t count) { return Scalar(static_cast<double>(count)).bits(DType::fp32); };
  std::vector<std::vector<int64_t>> counts(box.rank());
  Shape varying = Shape::filled(box.rank(), 1);
  int64_t common = 1;
  for (int axis = 0; axis < box.rank(); ++axis) {
    for (int64_t place = box.origin[axis]; place < box.end(axis); ++place)
      counts[axis].push_back(counted_taps(pool, pool.sliding.axes[axis], place));
    if (std::ranges::count(counts[axis], counts[axis][0]) == box.shape[axis]) {
      common = checked_multiply(common, counts[axis][0]);
    } else {
      varying[axis] = box.shape[axis];
    }
  }
  if (volume(varying) == 1) return tile.compute_with_number(Opcode::DIV, sums, sums, number(common));

  const View divisors = tile.allocate(varying, DType::fp32);
  tile.fill(divisors, number(common));
  for (int axis = 0; axis < box.rank(); ++axis) {
    if (varying[axis] == 1) continue;
    for (int64_t from = 0, to = 0; from < varying[axis]; from = to) {
      while (to < varying[axis] && counts[axis][to] == counts[axis][from]) ++to;
      const View run = divisors.slice(axis, from, to - from);
      tile.compute_with_number(Opcode::MUL, run, run, number(counts[axis][from]));
    }
  }
  tile.compute(Opcode::DIV, sums, sums, divisors.broadcast_to(box.shape));
}

/// The last axis is pooled last: its taps are out of phase, and by then the fewest rows are left.
View expand_pool(Tile& tile, const Pool& pool) {
  const Bits neutral = (pool.averages ? Scalar(0) : Scalar::min()).bits(pool.dtype);
  View pooled = in_dtype(tile, pool.sliding.load(tile, pool.dtype, neutral), pool.working_dtype());
  bool has_summed = false;
  for (int axis = 0; axis < pooled.rank(); ++axis) {
    pooled = pool_axis(tile, pool.opcode(), pooled, axis, pool.sliding.axes[axis]);
    has_summed = has_summed || pool.sliding.axes[axis].taps > 1;
  }
  if (pool.averages) {
    if (!has_summed || !pooled.is_dense()) {
      const View own = tile.allocate(pooled.shape, pooled.dtype);
      tile.copy(own, pooled);
      pooled = own;
    }
    divide_by_counts(tile, pool, pooled);
  }
  return in_dtype(tile, pooled, pool.dtype);
}

/// The result's indices whose windows stick out of the range that an average counts.
Cuts partly_counted(const Pool& pool, const Slide& slide) {
  const auto [from, to] = pool.counted(slide);
  const int64_t last_start = to + slide.before - slide.span();
  return {.irregular = {{0, (from + slide.before + slide.stride - 1) / slide.stride},
                        {last_start < 0 ? 0 : last_start / slide.stride + 1, slide.places}}};
}

struct WindowTotals {
  double largest = -std::numeric_limits<double>::infinity();
  double sum = 0;
  double magnitude = 0;
  double count = 0;
};

/// For the reference: visits the totals of each window, in row-major order.
template <typename Number, typename Visit>
void for_each_window(const Pool& pool, const Tensor& input, const Visit& visit) {
  std::vector<Number> elements(volume(input.shape()));
  widen(input.dtype(), input.bytes().data(), elements);
  Shape window;
  for (const Slide& slide : pool.sliding.axes) window.push_back(slide.taps);
  for_each_index(pool.sliding.result_shape(), [&](const Dims& place) {
    WindowTotals totals;
    for_each_index(window, [&](const Dims& tap) {
      int64_t offset = 0;
      bool is_inside = true;
      for (int axis = 0; axis < tap.rank(); ++axis) {
        const Slide& slide = pool.sliding.axes[axis];
        const int64_t index = place[axis] * slide.stride + tap[axis] * slide.dilation - slide.before;
        if (index >= slide.length + slide.after) return;
        is_inside = is_inside && index >= 0 && index < slide.length;
        if (is_inside) offset = offset * slide.length + index;
      }
      if (is_inside || pool.counts_pads) ++totals.count;
      if (!is_inside) return;
      const auto element = static_cast<double>(elements[offset]);
      if (element > totals.largest || std::isnan(element)) totals.largest = element;
      totals.sum += element;
      totals.magnitude += std::abs(element);
    });
    visit(totals);
  });
}

template <typename Number>
void pool_reference(const Pool& pool, const Tensor& input, Tensor& result) {
  const double least = to_number(Scalar::min().bits(pool.dtype), pool.dtype);
  std::vector<Number> results;
  for_each_window<Number>(pool, input, [&](const WindowTotals& totals) {
    results.push_back(static_cast<Number>(pool.averages ? totals.sum / totals.count : std::max(totals.largest, least)));
  });
  narrow(pool.dtype, results, result.mutable_bytes().data());
}

/// Bounds the fp32 error of the additions that one element passes through and of the division, plus one rounding.
std::vector<double> average_error_bound(const Pool& pool, const Tensor& input) {
  double steps = 2;
  for (const Slide& slide : pool.sliding.axes) steps += static_cast<double>(slide.taps - 1);
  std::vector<double> bounds;
  for_each_window<float>(pool, input, [&](const WindowTotals& totals) {
    const double peak = (totals.magnitude + std::abs(totals.sum)) / 2;
    const bool may_overflow = std::isfinite(peak) && peak > std::numeric_limits<float>::max();
    const double error = steps * 0x1p-24 * totals.magnitude / totals.count + 0x1p-149;
    bounds.push_back(may_overflow ? INFINITY : bound_after_rounding(totals.sum / totals.count, error, pool.dtype));
  });
  return bounds;
}

/// The pooled axes, if one window covers them exactly. Such a pool is a reduction, whose input need not fit the UB.
std::optional<Dims> wholly_pooled_axes(const Sliding& sliding) {
  Dims axes;
  for (int axis = 0; axis < std::ssize(sliding.axes); ++axis) {
    const Slide& slide = sliding.axes[axis];
    if (slide.before > 0 || slide.after > 0) return std::nullopt;
    if (slide.taps == 1 && slide.places == slide.length) continue;
    if (slide.taps != slide.length || slide.dilation > 1) return std::nullopt;
    axes.push_back(axis);
  }
  return axes.rank() > 0 ? std::optional(axes) : std::nullopt;
}

Operation bind_pool(const Call& call, bool averages) {
  averages ? require_float(call, "avg_pool") : require_arithmetic(call, "max_pool");
  const std::vector<int64_t> window = call.integers("window");
  const Pool pool{read_sliding(call, call.input().shape(), window, "window", window, call.boolean("ceil_mode")),
                  call.input().dtype(), averages, call.boolean("count_pads")};
  Operation operation{.result = call.input().result(pool.sliding.result_shape())};
  if (const std::optional<Dims> axes = wholly_pooled_axes(pool.sliding)) {
    operation.decomposition = [=, options = ReduceOptions{*axes, true}](std::span<const Value> inputs) {
      return averages ? reduce_mean(inputs[0], options) : reduce_max(inputs[0], options);
    };
    return operation;
  }
  const auto reference = is_float(pool.dtype) ? pool_reference<float> : pool_reference<int64_t>;
  operation.expand = [=](Tile& tile) { return expand_pool(tile, pool); };
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) { reference(pool, inputs[0], result); };
  operation.access = {pool.sliding.access()};
  operation.computes = true;
  if (averages) {
    for (const Slide& slide : pool.sliding.axes) operation.cuts.push_back(partly_counted(pool, slide));
    operation.error_bound = [=](std::span<const Tensor> inputs, int64_t) {
      return average_error_bound(pool, inputs[0]);
    };
  }
  return operation;
}

Value call_pool(std::string_view name, const Value& input, DimList window, const PoolOptions& options) {
  Attributes attributes = {
      {"window", std::move(window)}, {"ceil_mode", options.ceil_mode}, {"count_pads", options.count_pads}};
  if (options.strides) attributes.emplace("strides", *options.strides);
  if (options.pads) attributes.emplace("pads", *options.pads);
  if (options.dilations) attributes.emplace("dilations", *options.dilations);
  return call(builtin_operators().find(name), {input}, std::move(attributes));
}

}  // namespace

void register_pool(Registry& registry) {
  using enum AttributeType;
  std::vector<AttributeSchema> attributes = sliding_schemas("The window");
  attributes.insert(attributes.begin(),
                    {.name = "window", .type = integers, .summary = "Its size on the last axes.", .required = true});
  attributes.push_back(
      {.name = "ceil_mode", .type = boolean, .summary = "Keep a last window that runs over.", .fallback = false});
  attributes.push_back(
      {.name = "count_pads", .type = boolean, .summary = "An average counts the pads.", .fallback = true});
  registry.add({.name = "max_pool",
                .summary = "The largest element of each window. NaN propagates.",
                .attributes = attributes,
                .bind = [](const Call& call) { return bind_pool(call, false); }});
  registry.add({.name = "avg_pool",
                .summary = "The mean of each window of floats, in fp32.",
                .attributes = attributes,
                .bind = [](const Call& call) { return bind_pool(call, true); }});
}

Value max_pool(const Value& input, DimList window, const PoolOptions& options) {
  return call_pool("max_pool", input, std::move(window), options);
}
Value avg_pool(const Value& input, DimList window, const PoolOptions& options) {
  return call_pool("avg_pool", input, std::move(window), options);
}

}  // namespace tilelab
