// `argmax` and `argmin`. A core takes a row's tiles in order, and counts the elements that it has seen. So no tile's
// code depends on where the tile lies, and a row of any length has one body.
#include <algorithm>
#include <cmath>
#include <tilelab/arg_reduce.hpp>
#include <tilelab/operators.hpp>

#include "common.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

struct Extreme {
  std::string_view name;
  std::string_view summary;
  Opcode row, column;
  /// The comparison that holds if its first operand is no better than its second.
  Opcode yields;

  bool is_largest() const { return row == Opcode::ROW_MAX; }
};

constexpr std::array<Extreme, 2> extremes = {{
    {"argmax", "The place of the first largest element or the first NaN, as int64.", Opcode::ROW_MAX, Opcode::COL_MAX,
     Opcode::LESS_EQUAL},
    {"argmin", "The place of the first least element or the first NaN, as int64.", Opcode::ROW_MIN, Opcode::COL_MIN,
     Opcode::GREATER_EQUAL},
}};

/// The accumulators: the best value so far, its index among the elements seen, and the count of elements seen.
enum Kept : std::uint8_t { best_value, best_place, seen_count };

class PlaceFinder {
 public:
  PlaceFinder(Tile& tile, const Extreme& extreme, int axis, const Views& kept)
      : tile_(tile), extreme_(extreme), axis_(axis), kept_(kept) {}

  void take_tile(const View& terms) const {
    const int64_t length = terms.shape[axis_];
    const View places = counted_up(length).reshaped(Shape::filled(terms.rank(), 1).with(axis_, length));
    take(in_dtype(tile_, terms, kept_[best_value].dtype), places.broadcast_to(terms.shape));
    tile_.compute_with_number(Opcode::ADD, kept_[seen_count], kept_[seen_count], length);
  }

  /// Merges the cores' results. Each core counted from the start of its own part, so the earlier counts are added.
  void take_partials(const Views& partials) const {
    const int64_t parts = partials[seen_count].shape[axis_];
    View ends = partials[seen_count];
    for (int64_t step = 1; step < parts; step *= 2) {
      const View sums = tile_.allocate(ends.shape, ends.dtype);
      tile_.copy(sums, ends);
      tile_.compute(Opcode::ADD, sums.slice(axis_, step, parts - step), ends.slice(axis_, step, parts - step),
                    ends.slice(axis_, 0, parts - step));
      ends = sums;
    }
    const View places = tile_.allocate(ends.shape, ends.dtype);
    tile_.compute(Opcode::SUB, places, ends, partials[seen_count]);
    tile_.compute(Opcode::ADD, places, places, partials[best_place]);
    take(partials[best_value], places);
    tile_.compute(Opcode::ADD, kept_[seen_count], kept_[seen_count], ends.slice(axis_, parts - 1, 1));
  }

 private:
  /// Merges `values` into the accumulators. `places` are their indices, relative to the count of elements seen.
  void take(const View& values, const View& places) const {
    const View peak = values.dtype == DType::int64 ? selected_peak(values) : reduced(values, extreme_);
    const View candidates = tile_.allocate(values.shape, places.dtype);
    tile_.fill(candidates, Scalar(INT32_MAX).bits(places.dtype));
    select(candidates, compared(Opcode::EQUAL, values, peak.broadcast_to(values.shape)), places, candidates);
    // With a NaN among the values the peak is NaN, and equals none of them.
    if (is_float(values.dtype)) select(candidates, compared(Opcode::NOT_EQUAL, values, values), places, candidates);
    const View place = in_dtype(tile_, reduced(candidates, extremes[1]), DType::int32);
    tile_.compute(Opcode::ADD, place, place, kept_[seen_count]);

    const View& best = kept_[best_value];
    if (is_float(best.dtype)) {
      const View is_nan = compared(Opcode::NOT_EQUAL, best, best);
      select(place, is_nan, kept_[best_place], place);
      select(peak, is_nan, best, peak);
    }
    const View stays = compared(extreme_.yields, peak, best);
    select(kept_[best_place], stays, kept_[best_place], place);
    select(best, stays, best, peak);
  }

  /// 0, 1, 2 and so on, in fp32: it holds any index in a tile exactly, and the chip can find a row's minimum in it.
  View counted_up(int64_t length) const {
    constexpr int64_t repeat = 64;
    const View first = tile_.allocate({std::min(length, repeat)}, DType::int32);
    tile_.emit({.opcode = Opcode::IOTA, .dst = first, .number = 0});
    const View row = tile_.allocate({length}, DType::fp32);
    tile_.convert(row.slice(0, 0, first.shape[0]), first);
    for (int64_t done = repeat; done < length; done *= 2) {
      const int64_t more = std::min(done, length - done);
      tile_.compute_with_number(Opcode::ADD, row.slice(0, done, more), row.slice(0, 0, more),
                                Scalar(done).bits(DType::fp32));
    }
    return row;
  }

  View reduced(const View& terms, const Extreme& extreme) const {
    const View result = tile_.allocate(terms.shape.with(axis_, 1), terms.dtype);
    tile_.compute(axis_ == terms.rank() - 1 ? extreme.row : extreme.column, result, terms);
    return result;
  }

  /// No instruction reduces int64, so the two halves of the axis are compared until one element is left. The halves of
  /// an odd length share the middle element.
  View selected_peak(View terms) const {
    while (terms.shape[axis_] > 1) {
      const int64_t half = (terms.shape[axis_] + 1) / 2;
      const View low = terms.slice(axis_, 0, half);
      const View high = terms.slice(axis_, terms.shape[axis_] - half, half);
      terms = tile_.allocate(low.shape, low.dtype);
      select(terms, compared(extreme_.yields, high, low), low, high);
    }
    return terms;
  }

  View compared(Opcode opcode, const View& left, const View& right) const {
    const View holds = tile_.allocate(left.shape, DType::boolean);
    tile_.compute(opcode, holds, left, right);
    return holds;
  }

  void select(const View& dst, const View& holds, const View& chosen, const View& otherwise) const {
    tile_.emit({.opcode = Opcode::WHERE, .dst = dst, .a = chosen, .b = otherwise, .c = holds});
  }

  Tile& tile_;
  const Extreme& extreme_;
  int axis_;
  const Views& kept_;
};

Reduction place_reduction(const Extreme& extreme, int axis, DType dtype) {
  // fp32 holds every narrower value, and the chip compares and reduces it.
  const DType wide = size_of(dtype) < 4 ? DType::fp32 : dtype;
  const Bits worst = (extreme.is_largest() ? Scalar::min() : Scalar::max()).bits(wide);
  Reduction reduction{.axes = AxisSet().set(axis), .accumulator = {wide, DType::int32, DType::int32}};
  reduction.begin = [=](Tile& tile, const Views& kept) {
    tile.fill(kept[best_value], worst);
    tile.fill(kept[best_place], 0);
    tile.fill(kept[seen_count], 0);
  };
  reduction.combine = [=, &extreme](Tile& tile, const Views& kept, const View& terms) {
    PlaceFinder(tile, extreme, axis, kept).take_tile(terms);
  };
  reduction.merge = [=, &extreme](Tile& tile, const Views& kept, const Views& partials) {
    PlaceFinder(tile, extreme, axis, kept).take_partials(partials);
  };
  reduction.finish = [](Tile& tile, const Views& kept) {
    const View result = tile.allocate(kept[best_place].shape, DType::int64);
    tile.convert(result, kept[best_place]);
    return result;
  };
  return reduction;
}

template <typename Number>
void place_reference(bool seeks_largest, const Tensor& input, int axis, Tensor& result) {
  const int64_t length = input.shape()[axis];
  const int64_t inner = dense_strides(input.shape())[axis];
  std::vector<Number> best(volume(result.shape()));
  std::vector<int64_t> places(best.size());
  ElementReader<Number> elements(input);
  for (int64_t offset = 0, count = volume(input.shape()); offset < count; ++offset) {
    const Number element = elements.next();
    const int64_t place = offset / inner % length;
    const int64_t row = offset / inner / length * inner + offset % inner;
    const bool is_better = std::isnan(element) || (seeks_largest ? element > best[row] : element < best[row]);
    if (place > 0 && (!is_better || std::isnan(best[row]))) continue;
    best[row] = element;
    places[row] = place;
  }
  narrow(DType::int64, places, result.mutable_bytes().data());
}

Operation bind_place(const Extreme& extreme, const Call& call) {
  const TensorType& input = call.input();
  const int axis = call.axis("axis");
  if (const int64_t length = input.shape()[axis]; length == 0 || length > INT32_MAX) {
    throw Error("axis",
                fmt::format("axis {} has {} elements, and {} needs from 1 to 2^31 - 1.", axis, length, extreme.name));
  }
  Shape shape;
  for (int other = 0; other < input.rank(); ++other) {
    if (other != axis || call.boolean("keepdims")) shape.push_back(other == axis ? 1 : input.shape()[other]);
  }
  const auto reference = is_float(input.dtype()) ? place_reference<float> : place_reference<int64_t>;
  return {.result = input.result(shape).with_dtype(DType::int64),
          .reduction = place_reduction(extreme, axis, input.dtype()),
          .reference = [=, &extreme](std::span<const Tensor> inputs,
                                     Tensor& result) { reference(extreme.is_largest(), inputs[0], axis, result); },
          .access = {Access::aligned(input.shape(), input.shape())}};
}

Value call_place(std::string_view name, const Value& input, const ArgReduceOptions& options) {
  return call(builtin_operators().find(name), {input},
              {{"axis", int64_t{options.axis}}, {"keepdims", options.keepdims}});
}

}  // namespace

void register_arg_reduce(Registry& registry) {
  for (const Extreme& extreme : extremes) {
    registry.add({
        .name = std::string(extreme.name),
        .summary = std::string(extreme.summary),
        .attributes =
            {{.name = "axis", .summary = "The axis to search.", .fallback = int64_t{-1}},
             {.name = "keepdims", .type = AttributeType::boolean, .summary = "Keep it, 1 long.", .fallback = false}},
        .bind = [&extreme](const Call& call) { return bind_place(extreme, call); },
    });
  }
}

Value argmax(const Value& input, const ArgReduceOptions& options) { return call_place("argmax", input, options); }
Value argmin(const Value& input, const ArgReduceOptions& options) { return call_place("argmin", input, options); }

}  // namespace tilelab
