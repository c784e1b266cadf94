// max_pool, as in PyTorch without padding: the largest element of each window, over the trailing axes.
#include <cmath>
#include <limits>
#include <tilelab/plugin.hpp>

namespace {

using namespace tilelab;

/// `window` and `strides` have an entry for each axis, which is 1 on the axes that aren't pooled.
struct Pool {
  Shape window;
  Dims strides;
};

/// Pools one axis after another, so a window of 3 x 3 takes 2 + 2 maxima.
View expand(Tile& tile, const Pool& pool) {
  View pooled = tile.load(0, tile.box_of(0));
  for (int axis = 0; axis < pooled.rank(); ++axis) {
    // The elements at one place in all the windows form a strided view.
    const auto at_place = [&, source = pooled](int64_t place) {
      View view = source.slice(axis, place, tile.box().shape[axis]);
      view.strides[axis] *= pool.strides[axis];
      return view;
    };
    pooled = at_place(0);
    for (int64_t place = 1; place < pool.window[axis]; ++place) {
      const View larger = tile.allocate(pooled.shape, pooled.dtype);
      tile.compute(Opcode::MAXIMUM, larger, pooled, at_place(place));
      pooled = larger;
    }
  }
  return pooled;
}

void reference(const Tensor& input, const Pool& pool, Tensor& result) {
  for_each_index(result.shape(), [&](const Dims& index) {
    double largest = -std::numeric_limits<double>::infinity();
    for_each_index(pool.window, [&](Dims place) {
      for (int axis = 0; axis < index.rank(); ++axis) place[axis] += index[axis] * pool.strides[axis];
      if (input.at(place) > largest || std::isnan(input.at(place))) largest = input.at(place);
    });
    result.set(index, largest);
  });
}

Operation bind_max_pool(const Call& call) {
  const TensorType& input = call.input();
  const std::vector<int64_t> window = call.integers("window");
  const std::vector<int64_t> strides = call.has("strides") ? call.integers("strides") : window;
  const int first = input.rank() - static_cast<int>(window.size());
  if (input.dtype() == DType::int64 || input.dtype() == DType::boolean)
    throw Error("in", "max_pool takes no int64 or bool. Cast it first.");
  if (first < 0) throw Error("window", "has more axes than the input. Give one entry for each pooled axis.");
  if (strides.size() != window.size()) throw Error("strides", "needs one entry for each of `window`.");

  Pool pool;
  Shape shape;
  Access access{.one_box = true};
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t extent = input.shape()[axis];
    const int64_t span = axis < first ? 1 : window[axis - first];
    const int64_t stride = axis < first ? 1 : std::min(strides[axis - first], extent);
    if (span < 1 || (axis >= first && span > extent)) throw Error("window", "must be from 1 to the axis's length.");
    if (stride < 1) throw Error("strides", "must be 1 or more.");
    pool.window.push_back(span);
    pool.strides.push_back(stride);
    shape.push_back((extent - span) / stride + 1);
    // The windows of a tile lie in one box, so the input's producer fuses, and is asked for the overlap too.
    access.push_back({.follows = axis, .scale = stride, .overlap = span - stride});
  }
  return {.result = input.result(shape),
          .expand = [=](Tile& tile) { return expand(tile, pool); },
          .reference = [=](std::span<const Tensor> inputs, Tensor& result) { reference(inputs[0], pool, result); },
          .access = {access},
          .computes = true};
}

void register_max_pool(Registry& registry) {
  using enum AttributeType;
  registry.add({
      .name = "max_pool",
      .summary = "The largest element of each window. NaN propagates.",
      .attributes = {{.name = "window", .type = integers, .summary = "Its size on the last axes.", .required = true},
                     {.name = "strides", .type = integers, .summary = "How far it moves. Its size by default."}},
      .bind = bind_max_pool,
  });
}

}  // namespace

TILELAB_PLUGIN(register_max_pool);
