// argmax, as in NumPy: the place of the largest element on an axis. The first of equals wins, and a NaN beats all.
#include <cmath>
#include <tilelab/plugin.hpp>

namespace {

using namespace tilelab;
using enum Opcode;

/// Reduces `terms` over `axis`, with the row or the column form of an instruction.
View reduced(Tile& tile, const View& terms, int axis, Opcode row, Opcode column) {
  const View result = tile.allocate(terms.shape.with(axis, 1), terms.dtype);
  tile.compute(axis == terms.rank() - 1 ? row : column, result, terms);
  return result;
}

/// The places of the values that equal `peak` or are NaN, and INT32_MAX elsewhere.
View places_of_peak(Tile& tile, const View& values, const View& places, const View& peak) {
  const View hit = tile.allocate(values.shape, DType::boolean);
  const View result = tile.allocate(values.shape, DType::int32);
  tile.fill(result, INT32_MAX);
  for (const auto& [test, other] : {std::pair(EQUAL, peak.broadcast_to(values.shape)), std::pair(NOT_EQUAL, values)}) {
    tile.compute(test, hit, values, other);
    tile.emit({.opcode = WHERE, .dst = result, .a = places, .b = result, .c = hit});
  }
  return result;
}

/// `best` holds the largest value so far and its place. The least place wins a tie, so tiles may come in any order.
void take(Tile& tile, int axis, const Views& best, const Views& more) {
  const View values = tile.allocate(more[0].shape, best[0].dtype);
  tile.convert(values, more[0]);
  const View peak = reduced(tile, values, axis, ROW_MAX, COL_MAX);
  tile.compute(MAXIMUM, peak, peak, best[0]);
  const View place = reduced(tile, places_of_peak(tile, values, more[1], peak), axis, ROW_MIN, COL_MIN);
  tile.compute(MINIMUM, best[1], place, places_of_peak(tile, best[0], best[1], peak));
  tile.copy(best[0], peak);
}

void reference(const Tensor& input, int axis, Tensor& result) {
  for_each_index(result.shape(), [&](const Dims& index) {
    const auto at = [&](int64_t place) { return input.at(index.with(axis, place)); };
    int64_t best = 0;
    for (int64_t place = 1; place < input.shape()[axis] && !std::isnan(at(best)); ++place) {
      if (at(place) > at(best) || std::isnan(at(place))) best = place;
    }
    result.set(index, static_cast<double>(best));
  });
}

Operation bind_argmax(const Call& call) {
  const TensorType& input = call.input();
  const int axis = call.axis("axis");
  if (input.dtype() == DType::int64 || input.dtype() == DType::boolean)
    throw Error("in", "argmax takes no int64 or bool. Cast it first.");
  if (input.shape()[axis] == 0 || input.shape()[axis] > INT32_MAX)
    throw Error("axis", "argmax needs an axis of 1 to 2^31 - 1 elements.");

  Reduction reduction{.axes = AxisSet().set(axis), .accumulator = {arithmetic_dtype(input.dtype()), DType::int32}};
  reduction.begin = [](Tile& tile, const Views& best) {
    tile.fill(best[0], Scalar::min().bits(best[0].dtype));
    tile.fill(best[1], INT32_MAX);
  };
  reduction.combine = [=](Tile& tile, const Views& best, const View& terms) {
    take(tile, axis, best, {terms, tile.indices(axis)});
  };
  reduction.merge = [=](Tile& tile, const Views& best, const Views& partials) { take(tile, axis, best, partials); };
  reduction.finish = [](Tile& tile, const Views& best) {
    const View result = tile.allocate(best[1].shape, DType::int64);
    tile.convert(result, best[1]);
    return result;
  };
  return {.result = input.result(input.shape().with(axis, 1)).with_dtype(DType::int64),
          .reduction = reduction,
          .reference = [=](std::span<const Tensor> inputs, Tensor& result) { reference(inputs[0], axis, result); },
          .access = {Access::aligned(input.shape(), input.shape())},
          .indexed_axes = reduction.axes};
}

void register_argmax(Registry& registry) {
  registry.add({
      .name = "argmax",
      .summary = "The place of the first largest element, as int64. The axis stays, 1 long.",
      .attributes = {{.name = "axis", .summary = "The axis to search.", .fallback = int64_t{-1}}},
      .bind = bind_argmax,
  });
}

}  // namespace

TILELAB_PLUGIN(register_argmax);
