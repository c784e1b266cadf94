// roll, as in NumPy: elements move along one axis, and those that leave at the end come back at the start.
#include <tilelab/plugin.hpp>

namespace {

using namespace tilelab;

struct Roll {
  DType dtype;
  int axis;
  int64_t size;
  /// From 0 to `size` - 1. The shift is also the seam: the place in the result of the input's first element.
  int64_t shift;
};

/// A tile is one box of the input, or two if the seam runs through it.
View expand(Tile& tile, const Roll& roll) {
  const Box box = tile.box();
  const View result = tile.allocate(box.shape, roll.dtype);
  const int64_t start = box.origin[roll.axis];
  const int64_t end = box.end(roll.axis);
  const auto gather = [&](int64_t from, int64_t to, int64_t distance) {
    if (from >= to) return;
    const Box source = box.with(roll.axis, from + distance, to + distance);
    tile.load_into(result.slice(roll.axis, from - start, to - from), 0, source);
  };
  gather(start, std::min(end, roll.shift), roll.size - roll.shift);
  gather(std::max(start, roll.shift), end, -roll.shift);
  return result;
}

/// The definition, element by element. It shares no logic with `expand`, so it can catch mistakes in `expand`.
void reference(const Tensor& input, const Roll& roll, Tensor& result) {
  for_each_index(input.shape(), [&](const Dims& index) {
    result.set_bits(index.with(roll.axis, (index[roll.axis] + roll.shift) % roll.size), input.bits(index));
  });
}

Operation bind_roll(const Call& call) {
  const TensorType& input = call.input();
  const Shape& shape = input.shape();
  const int axis = call.axis("axis");
  const int64_t size = std::max<int64_t>(shape[axis], 1);
  const Roll roll{input.dtype(), axis, size, (call.integer("shift") % size + size) % size};

  Operation operation{.result = input.result(shape)};
  operation.expand = [=](Tile& tile) { return expand(tile, roll); };
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) { reference(inputs[0], roll, result); };

  // On either side of the seam the loads move with the tile, so one expanded tile serves all tiles on that side.
  operation.access = {Access::aligned(shape, shape)};
  operation.access[0].one_box = false;
  operation.cuts.resize(shape.rank());
  operation.cuts[axis].at = {roll.shift};
  return operation;
}

void register_roll(Registry& registry) {
  using enum AttributeType;
  registry.add({
      .name = "roll",
      .summary = "Moves the elements along an axis, and wraps them around.",
      .attributes =
          {
              {.name = "shift", .type = integer, .summary = "How far. Negative is towards 0.", .required = true},
              {.name = "axis", .type = integer, .summary = "The axis to move along.", .fallback = int64_t{-1}},
          },
      .bind = bind_roll,
  });
}

}  // namespace

TILELAB_PLUGIN(register_roll);
