// Chooses tiles and core counts to sweep for an experiment that lists none.
#include <algorithm>
#include <set>

#include "machine/machine_model.hpp"
#include "program/loop_tree.hpp"
#include "support/arithmetic.hpp"
#include "sweep/grid.hpp"

namespace tilelab::internal {
namespace {

/// With the default schedule, the grid has at most 1,500 points.
constexpr std::size_t automatic_points = 1499;
/// Small tiles that would outnumber this count are mostly skipped, since more tiles take longer to time.
constexpr int64_t automatic_tile_count = 4096;

/// Every tile of powers of two and whole axes that holds at most `most_elements`.
std::vector<Shape> doubling_tiles(const Shape& space, int64_t most_elements) {
  std::vector<Shape> tiles = {Shape()};
  for (const int64_t extent : space) {
    std::vector<Shape> longer;
    for (const Shape& start : tiles) {
      for (int64_t power = 1; power / 2 < extent; power *= 2) {
        const int64_t size = std::min(power, extent);
        if (size > most_elements / volume(start)) break;
        longer.emplace_back(start).push_back(size);
      }
    }
    tiles = std::move(longer);
  }
  return tiles;
}

/// How many separate runs of memory one tile touches.
int64_t runs_in_tile(const Shape& tile, const Shape& space) {
  int axis = tile.rank() - 1;
  while (axis > 0 && tile[axis] == space[axis]) --axis;
  int64_t runs = 1;
  while (axis-- > 0) runs *= tile[axis];
  return runs;
}

/// At most `wanted` tiles. Tiles with the fewest runs of memory are preferred, and then the largest tiles.
std::vector<std::vector<int64_t>> promising_tiles(const Shape& space, int64_t most_elements, std::size_t wanted) {
  if (space.rank() == 0) return {};
  std::vector<Shape> tiles = doubling_tiles(space, most_elements);
  const int64_t least_elements = std::min(volume(space) / automatic_tile_count, most_elements / 16);
  std::erase_if(tiles, [&](const Shape& tile) { return volume(tile) < least_elements; });
  std::ranges::stable_sort(tiles, {},
                           [&](const Shape& tile) { return std::pair(runs_in_tile(tile, space), -volume(tile)); });
  tiles.resize(std::min(tiles.size(), wanted));
  std::vector<std::vector<int64_t>> lists;
  for (const Shape& tile : tiles) lists.emplace_back(tile.begin(), tile.end());
  std::ranges::sort(lists);
  return lists;
}

std::vector<int64_t> promising_cores(int64_t cores) {
  std::set<int64_t> counts = {1};
  for (const int64_t twelfths : {1, 2, 3, 4, 6, 8, 12}) counts.insert(ceil_div(cores * twelfths, 12));
  return {counts.begin(), counts.end()};
}

/// Tiles of power-of-two counts of fractals that L0 can hold in a 16-bit dtype. Each point takes its best L1 depth.
SweepGrid product_grid(const Shape& extents, const MachineModel& machine) {
  const int64_t cores = machine.cores_of(Unit::cube);
  const std::set<int64_t> counts = {ceil_div(cores, 3), ceil_div(2 * cores, 3), cores};
  SweepGrid grid{.cores = {counts.begin(), counts.end()}};
  Shape fractals;
  for (const int64_t extent : extents) fractals.push_back(ceil_div(extent, fractal_rows));
  const auto holds = [&](CoreMemory memory, int64_t bytes) {
    return real(bytes) <= machine.memory(memory).bytes.value;
  };
  for (Shape tile : doubling_tiles(fractals, 1 << 11)) {
    for (int axis = 0; axis < tile.rank(); ++axis) tile[axis] = std::min(tile[axis] * fractal_rows, extents[axis]);
    if (holds(CoreMemory::l0c, 4 * tile[0] * tile[1]) && holds(CoreMemory::l0a, 2 * tile[0] * tile[2]) &&
        holds(CoreMemory::l0b, 2 * tile[1] * tile[2]) &&
        volume(tile) >= std::min<int64_t>(volume(extents) >> 10, 1 << 17))
      grid.tiles.emplace_back(tile.begin(), tile.end());
  }
  return grid;
}

}  // namespace

SweepGrid automatic_grid(const Experiment& experiment) {
  // The file's own tile may not fit, which is a good reason to sweep.
  const Program program =
      lower(experiment.graph.function, {.fuse = experiment.schedule.fuse}, experiment.machine,
            {.symbols = experiment.options.symbols, .forced = {.fuse = experiment.options.forced.fuse}});
  if (program.kernels.empty()) return {};
  const Report report = time_program(program, 1);
  const auto slowest = std::ranges::max_element(report.kernels, {}, &KernelReport::cycles) - report.kernels.begin();
  if (const Shape& extents = program.kernels.at(slowest).loops->extents; extents.rank() > 0)
    return product_grid(extents, experiment.machine.model());
  const Shape space = program.kernels.at(slowest).loops->space.value_or(Shape());
  int element_size = INT32_MAX;
  for (const GlobalTensor& tensor : program.tensors)
    element_size = std::min(element_size, size_of(tensor.type.dtype()));

  SweepGrid grid{.cores = promising_cores(experiment.machine.cores())};
  grid.tiles =
      promising_tiles(space, experiment.machine.ub_bytes() / element_size, automatic_points / grid.cores.size());
  return grid;
}

}  // namespace tilelab::internal
