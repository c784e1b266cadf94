// The `reshape` operator: a view where the storage agrees, and otherwise a gather.
#include <fmt/core.h>

#include <tilelab/operators.hpp>
#include <tilelab/rearrange.hpp>

#include "common.hpp"

namespace tilelab {
namespace {

Shape target_shape(const Call& call) {
  const std::vector<int64_t> entries = call.integers("shape");
  const int64_t elements = volume(call.input().shape());
  try {
    const Shape given(entries);
    if (std::ranges::count(given, -1) > 1 || std::ranges::any_of(given, [](int64_t extent) { return extent < -1; })) {
      throw Error("", fmt::format("is {}, but only one entry may be negative, and it must be -1.", to_string(given)));
    }
    Shape shape = given;
    if (const auto open = static_cast<int>(std::ranges::find(given, -1) - given.begin()); open < given.rank()) {
      const int64_t others = volume(given.with(open, 1));
      if (others == 0)
        throw Error("", fmt::format("in {}, -1 could be anything beside a 0. Give the number.", to_string(given)));
      shape[open] = elements / others;
    }
    if (volume(shape) == elements) return shape;
    throw Error("", fmt::format("{} has {} elements, which don't make {}. Keep their number.",
                                to_string(call.input().shape()), elements, to_string(given)));
  } catch (const Error& error) {
    throw error.under("shape");
  }
}

/// Axes of the input and of the result that hold the same elements. Axes of length 1 are in no block.
struct Block {
  Dims input_axes;
  Dims result_axes;
};

std::vector<Block> blocks_of(const Shape& input, const Shape& result) {
  std::vector<Block> blocks;
  int next_input = 0;
  int next_result = 0;
  const auto take = [](const Shape& shape, int& next, Dims& axes) {
    while (shape[next] == 1) ++next;
    axes.push_back(next);
    return shape[next++];
  };
  for (int64_t left = volume(input); left > 1;) {
    Block& block = blocks.emplace_back();
    int64_t from = take(input, next_input, block.input_axes);
    for (int64_t to = 1; from != to;) {
      if (to < from) {
        to *= take(result, next_result, block.result_axes);
      } else {
        from *= take(input, next_input, block.input_axes);
      }
    }
    left /= from;
  }
  return blocks;
}

/// Gathers one tile. In each block the tile is some runs of consecutive elements, and each run a few input boxes.
class Gather {
 public:
  Gather(Tile& tile, const std::vector<Block>& blocks, const Shape& input, const Shape& result, const View& gathered)
      : tile_(tile), blocks_(blocks), input_(input), result_(result), gathered_(gathered) {}

  /// `source` and `dst` are already settled on the axes of the blocks before `index`.
  void from_block(std::size_t index, const Box& source, const View& dst) const {
    if (index == blocks_.size()) return tile_.load_into(dst, 0, source);
    const Dims& axes = blocks_[index].result_axes;
    const Shape whole = picked(result_, axes);
    const View all = View::dense(0, dst.dtype, whole);
    const View part = all.slice({picked(tile_.box().origin, axes), picked(tile_.box().shape, axes)});
    Shape runs = part.shape;
    int64_t length = 1;
    for (int axis = axes.rank() - 1; axis >= 0; --axis) {
      length *= runs[axis];
      runs[axis] = 1;
      if (part.shape[axis] < whole[axis]) break;
    }
    const int64_t stride = gathered_.strides[static_cast<int>(axes[axes.rank() - 1])];
    View next = dst;
    for_each_index(runs, [&](const Dims& run) {
      from_run(index, part.offset_of(run), length, stride, source, next);
      next.offset += length * stride;
    });
  }

 private:
  void from_run(std::size_t index, int64_t start, int64_t length, int64_t stride, Box source, View dst) const {
    const Dims& axes = blocks_[index].input_axes;
    const Shape shape = picked(input_, axes);
    const Dims steps = dense_strides(shape);
    while (length > 0) {
      int outer = 0;  // the outermost axis along which whole slices can be taken
      while (start % steps[outer] != 0 || length < steps[outer]) ++outer;
      const int64_t slices = std::min(length / steps[outer], shape[outer] - start / steps[outer] % shape[outer]);
      for (int level = 0; level < axes.rank(); ++level) {
        const auto axis = static_cast<int>(axes[level]);
        source.origin[axis] = start / steps[level] % shape[level];
        source.shape[axis] = level == outer ? slices : level < outer ? 1 : shape[level];
        dst.strides[axis] = steps[level] * stride;
      }
      dst.shape = source.shape;
      from_block(index + 1, source, dst);
      const int64_t taken = slices * steps[outer];
      start += taken;
      length -= taken;
      dst.offset += taken * stride;
    }
  }

  Tile& tile_;
  const std::vector<Block>& blocks_;
  const Shape& input_;
  const Shape& result_;
  const View& gathered_;
};

/// How many elements one step along a block's axis number `level` skips.
int64_t slice_of(const Shape& shape, const Dims& axes, int level) { return dense_strides(picked(shape, axes))[level]; }

/// In each block, the input's first `levels` axes follow the result's. Two tiles are alike if their distance is whole
/// slices of both the input and the result, unless the input's axis wraps between them.
Access following(const std::vector<Block>& blocks, const Shape& input, const Shape& result, int levels) {
  const Dims ones = Dims::filled(input.rank(), 1);
  Access access{.axes = Dims::filled(input.rank(), Access::fixed), .scale = ones, .divisor = ones};
  for (const Block& block : blocks) {
    for (int level = 0; level < std::min({levels, block.input_axes.rank(), block.result_axes.rank()}); ++level) {
      const auto axis = static_cast<int>(block.input_axes[level]);
      access.axes[axis] = block.result_axes[level];
      access.scale[axis] = slice_of(result, block.result_axes, level);
      access.divisor[axis] = slice_of(input, block.input_axes, level);
    }
  }
  return access;
}

/// The cuts within `part`, on a block's result axis number `level`, at which the input's axis of that number wraps.
Cuts wraps_within(const Block& block, const Shape& input, const Shape& result, const Box& part, int level) {
  constexpr int64_t most_wraps = 256;
  const Shape whole = picked(result, block.result_axes);
  const Cuts::Range all{0, whole[level]};
  if (level >= block.input_axes.rank()) return {.irregular = {all}};
  const int64_t step = slice_of(result, block.result_axes, level);
  const int64_t row = step * whole[level];
  const int64_t wraps_every = slice_of(input, block.input_axes, level - 1);
  View rows = View::dense(0, DType::uint8, whole)
                  .slice({picked(part.origin, block.result_axes), picked(part.shape, block.result_axes)});
  for (int inner = level; inner < whole.rank(); ++inner) {
    rows.offset -= part.origin[static_cast<int>(block.result_axes[inner])] * rows.strides[inner];
    rows.shape[inner] = 1;
  }
  if (volume(rows.shape) > most_wraps / (row / wraps_every + 1)) return {.irregular = {all}};
  Cuts cuts;
  for_each_index(rows.shape, [&](const Dims& index) {
    for (int64_t wrap = wraps_every - rows.offset_of(index) % wraps_every; wrap < row; wrap += wraps_every)
      cuts.at.insert(cuts.at.end(), {wrap / step, (wrap + step - 1) / step});
  });
  return cuts;
}

Cuts gather_cuts(const std::vector<Block>& blocks, const Shape& input, const Shape& result, const Box& part, int axis) {
  for (const Block& block : blocks) {
    for (int level = 1; level < block.result_axes.rank(); ++level) {
      if (block.result_axes[level] == axis) return wraps_within(block, input, result, part, level);
    }
  }
  return {};
}

/// With the inner axes of each block whole, a tile is a range of each block's outermost axis, and so one box of the
/// input. The box is rounded out to whole slices of the input's outermost axis.
std::shared_ptr<const Operation> as_one_box(const Operation& gathering, const std::vector<Block>& blocks,
                                            const Shape& input) {
  auto operation = std::make_shared<Operation>(gathering);
  const Shape shape = operation->result.shape();
  Access access = following(blocks, input, shape, 1);
  access.one_box = true;
  for (const Block& block : blocks) {
    for (int inner = 1; inner < block.result_axes.rank(); ++inner) operation->whole_axes.set(block.result_axes[inner]);
  }
  operation->access = {access};
  operation->cuts.clear();
  operation->cuts_within = nullptr;
  operation->expand = [=](Tile& tile) {
    const Box source = tile.box_of(0);
    const View loaded = tile.load(0, source);
    View view{loaded.buffer, loaded.dtype, loaded.offset, tile.box().shape, Dims::filled(shape.rank(), 0)};
    for (const Block& block : blocks) {
      const auto outer = static_cast<int>(block.input_axes[0]);
      const int64_t stride =
          dense_strides(source.shape)[static_cast<int>(block.input_axes[block.input_axes.rank() - 1])];
      const Dims steps = dense_strides(picked(shape, block.result_axes));
      for (int level = 0; level < steps.rank(); ++level)
        view.strides[static_cast<int>(block.result_axes[level])] = steps[level] * stride;
      view.offset += tile.box().origin[static_cast<int>(block.result_axes[0])] * access.scale[outer] %
                     access.divisor[outer] * stride;
    }
    return view;
  };
  return operation;
}

Operation bind_reshape(const Call& call) {
  const Shape input = call.input().shape();
  const Shape shape = target_shape(call);
  const DType dtype = call.input().dtype();
  const std::vector<Block> blocks = blocks_of(input, shape);
  Operation operation{
      .result = call.input().result(shape),
      .expand =
          [=](Tile& tile) {
            const View gathered = tile.allocate(tile.box().shape, dtype);
            const Shape one = Shape::filled(input.rank(), 1);
            Gather(tile, blocks, input, shape, gathered)
                .from_block(0, Box::whole(one), View::dense(gathered.buffer, dtype, one));
            return gathered;
          },
      .reference = [](std::span<const Tensor> inputs, Tensor& result) { result = inputs[0].viewed_as(result.type()); },
      .access = {following(blocks, input, shape, max_rank)},
      .cuts = std::vector<Cuts>(shape.rank()),
      .is_view = true,
      .cuts_within = [=](const Box& part, int axis) { return gather_cuts(blocks, input, shape, part, axis); },
  };
  for (const Block& block : blocks) {
    for (int inner = 1; inner < block.result_axes.rank(); ++inner) {
      const auto axis = static_cast<int>(block.result_axes[inner]);
      operation.cuts[axis].irregular = {{0, shape[axis]}};
    }
  }
  if (volume(shape) > 0) operation.fused_form = as_one_box(operation, blocks, input);
  return operation;
}

}  // namespace

void register_reshape(Registry& registry) {
  registry.add({
      .name = "reshape",
      .summary = "Gives the logical elements, in row-major order, another shape.",
      .attributes = {{.name = "shape",
                      .type = AttributeType::integers,
                      .summary = "The result's shape. One entry may be -1.",
                      .required = true}},
      .bind = bind_reshape,
      .kind = Operator::Kind::reshaping,
  });
}

Value reshape(const Value& input, DimList shape) {
  return call(builtin_operators().find("reshape"), {input}, {{"shape", std::move(shape)}});
}

}  // namespace tilelab
