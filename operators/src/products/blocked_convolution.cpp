// A convolution as a matrix product: rows are a tile's pixels, columns are filters, and IMG2COL makes the patches.
#include <limits>

#include "products/convolution.hpp"
#include "products/truth.hpp"

namespace tilelab {
namespace {

/// The axes of the iteration space: the result's axes, and last the blocks of channels that are summed over.
enum ConvAxis : std::uint8_t { batch_axis, group_axis, filter_axis, height_axis, width_axis, lane_axis, channel_axis };

/// A tile is whole rows of the result, or a part of one row, and whole blocks of filters and of channels.
Shape conv_tile(const Convolution& conv, CubeSteps& steps) {
  const int64_t patch = conv.taps() * conv.lanes();
  const int64_t across = std::min(steps.m, conv.width.places);
  const int64_t down = std::min(steps.m / across, conv.height.places);
  const int64_t k = whole_steps(steps.k, conv.lanes());
  const int64_t blocks = std::clamp<int64_t>(steps.depth * k / patch, 1, conv.channel_blocks());
  steps = {down * across, std::min(whole_steps(steps.n, fractal_rows), conv.filters), std::min(k, blocks * patch),
           steps_over(blocks * patch, k)};
  return {1, 1, steps_over(steps.n, fractal_rows), down, across, fractal_rows, blocks};
}

Patches patches_under(const Convolution& conv, const Box& tile) {
  Patches patches;
  for (const int axis : {0, 1}) {
    const Slide& slide = axis == 0 ? conv.height : conv.width;
    const int64_t end = slide.start(tile.end(height_axis + axis) - 1) + slide.span();
    patches.window[axis] = static_cast<int>(slide.taps);
    patches.strides[axis] = static_cast<int>(slide.stride);
    patches.dilations[axis] = static_cast<int>(slide.dilation);
    patches.before[axis] = static_cast<int>(std::max<int64_t>(0, -slide.start(tile.origin[height_axis + axis])));
    patches.after[axis] = static_cast<int>(std::max<int64_t>(0, end - slide.length));
  }
  return patches;
}

int64_t pixels_of(const Box& tile) { return tile.shape[height_axis] * tile.shape[width_axis]; }

void add_channel_blocks(const Convolution& conv, CubeTile& cube, const View& sums) {
  const DType dtype = conv.summing.operands;
  const Box source = cube.box_of(0);
  const View loaded = cube.allocate_in(CoreMemory::l1, source.shape, dtype);
  cube.load_to_l1(loaded, 0, source, {});
  const View image = loaded.reshaped(Shape(std::span(source.shape.begin() + 2, source.shape.end())));
  const Matrix weights = load_matrix(cube, 1, cube.box_of(1), dtype).transposed();
  Patches patches = patches_under(conv, cube.box());
  for (int64_t first = 0, k = cube.steps().k; first < weights.rows; first += k) {
    const Matrix part = weights.rows_from(first, k);
    const Matrix left = new_matrix(cube, CoreMemory::l0a, pixels_of(cube.box()), part.rows, dtype);
    patches.first_column = static_cast<int>(first);
    cube.emit({.opcode = Opcode::IMG2COL, .dst = left.view, .a = image, .matrix = left.size(), .patches = patches});
    multiply(cube, sums, left, moved_to(cube, CoreMemory::l0b, part), conv.summing.hf32);
  }
}

/// The columns of fractals in L0C are already the result's blocks.
View as_blocks(const View& sums, const Box& tile) {
  const Shape shape(std::span(tile.shape.begin(), channel_axis));
  return {
      sums.buffer, sums.dtype, 0, shape, {0, 0, sums.strides[2], shape[width_axis] * fractal_rows, fractal_rows, 1}};
}

/// For the reference: the patch under the window at each pixel of one result row. `image` holds one group's channels.
std::vector<double> patches_of_row(const Convolution& conv, const double* image, int64_t row) {
  std::vector<double> patches;
  for_each_index({conv.width.places, conv.channel_blocks(), conv.height.taps, conv.width.taps}, [&](const Dims& at) {
    const int64_t y = row * conv.height.stride + at[2] * conv.height.dilation - conv.height.before;
    const int64_t x = at[0] * conv.width.stride + at[3] * conv.width.dilation - conv.width.before;
    patches.resize(patches.size() + conv.lanes());
    if (y < 0 || y >= conv.height.length || x < 0 || x >= conv.width.length) return;
    std::copy_n(image + ((at[1] * conv.height.length + y) * conv.width.length + x) * conv.lanes(), conv.lanes(),
                patches.end() - conv.lanes());
  });
  return patches;
}

std::vector<double> blocked_sums(const Convolution& conv, std::span<const Tensor> inputs, bool magnitudes) {
  const std::vector<double> images = doubles_of(inputs[0], magnitudes);
  const std::vector<double> weights = doubles_of(inputs[1], magnitudes);
  const std::vector<double> bias =
      conv.summing.bias ? doubles_of(inputs[bias_input], magnitudes) : std::vector<double>(conv.groups * conv.filters);
  const int64_t patch = inputs[1].shape()[2];
  const int64_t image_size = dense_strides(inputs[0].shape())[group_axis];
  const int64_t pixels = conv.height.places * conv.width.places;
  // The lanes past the last filter may hold anything. A magnitude beyond fp32's range leaves their error unbounded.
  std::vector<double> sums(volume(conv.blocked_result()), magnitudes ? std::numeric_limits<double>::max() : 0);
  std::vector<double> products(pixels * conv.filters);
  for (int64_t image = 0; image < conv.batch * conv.groups; ++image) {
    const int64_t first_filter = image % conv.groups * conv.filters;
    const PlainMatrix filters{&weights[first_filter * patch], conv.filters, patch};
    for (int64_t row = 0; row < conv.height.places; ++row) {
      plain_product({patches_of_row(conv, &images[image * image_size], row).data(), conv.width.places, patch},
                    filters.transposed(), &products[row * conv.width.places * conv.filters]);
    }
    for_each_index({pixels, conv.filters}, [&](const Dims& at) {
      const int64_t block = image * conv.filter_blocks() + at[1] / fractal_rows;
      sums[(block * pixels + at[0]) * fractal_rows + at[1] % fractal_rows] =
          products[at[0] * conv.filters + at[1]] + bias[first_filter + at[1]];
    });
  }
  return sums;
}

}  // namespace

Operation blocked_convolution(const Convolution& conv) {
  const Summing& summing = conv.summing;
  Shape space = conv.blocked_result();
  space.push_back(conv.channel_blocks());
  const int64_t patch = conv.taps() * conv.lanes();
  Operation operation{.result = {conv.blocked_result(), summing.result},
                      .reduction = Reduction{.axes = AxisSet().set(channel_axis), .accumulator = summing.accumulator()},
                      .macs = conv.macs()};
  operation.product =
      Product{.space = {space, summing.operands},
              .extents = {conv.height.places * conv.width.places, conv.filters, conv.channel_blocks() * patch},
              .tile = [=](CubeSteps& steps) { return conv_tile(conv, steps); },
              .begin =
                  [=](CubeTile& cube) {
                    return Product::Sums{summing.begin(cube, pixels_of(cube.box()), cube.box_of(1).shape[1]).view};
                  },
              .step = [=](CubeTile& cube, const Product::Sums& sums) { add_channel_blocks(conv, cube, sums[0]); },
              .finish = [=](CubeTile& cube,
                            const Product::Sums& sums) { return summing.store(as_blocks(sums[0], cube.box()), {}); }};

  Access image = Sliding{{{}, {}, {}, conv.height, conv.width, {}}}.access();
  image.one_box = false;
  image.axes = {batch_axis, group_axis, channel_axis, height_axis, width_axis, Access::fixed};
  operation.access = {image, {.axes = {group_axis, filter_axis, channel_axis}, .scale = {1, fractal_rows, patch}}};
  if (summing.bias) operation.access.push_back({.axes = {group_axis, filter_axis}, .scale = {1, fractal_rows}});
  describe_sums(operation, summing, [=](std::span<const Tensor> inputs, bool magnitudes) {
    return blocked_sums(conv, inputs, magnitudes);
  });
  return operation;
}

}  // namespace tilelab
