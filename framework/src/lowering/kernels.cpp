// Makes kernels of a chosen schedule, and lays out their UB.
#include "lowering/kernels.hpp"

#include <fmt/core.h>

#include <numeric>
#include <utility>

#include "lowering/tiled_stream.hpp"
#include "schedule/default_schedule.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::string buffer_name(const LogicalBuffer& buffer, int slot, int copies) {
  constexpr std::array<std::string_view, 6> roles = {"acc", "const", "in", "out", "tmp", "offsets"};
  const std::string name = fmt::format("{}{}", roles[static_cast<std::size_t>(buffer.role)], buffer.ordinal);
  return copies == 1 ? name : fmt::format("{}.{}", name, slot);
}

/// Lays the buffers out one after another, each on a block.
std::vector<Placement> place_buffers(const Tiling& tiling, int slots, std::vector<UbBuffer>& ub) {
  const std::vector<LogicalBuffer>& logical = tiling.buffers();
  std::vector<std::size_t> order(logical.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::size_t index) { return std::pair(logical[index].role, logical[index].ordinal); });
  std::vector<Placement> placements(logical.size());
  int64_t offset = 0;
  for (const std::size_t index : order) {
    const LogicalBuffer& buffer = logical[index];
    const int copies = buffer.rotates() ? slots : 1;
    placements[index] = {static_cast<int>(ub.size()), buffer.rotates() ? 1 : 0};
    for (int slot = 0; slot < copies; ++slot) {
      ub.push_back({buffer_name(buffer, slot, copies), offset, tiling.placed_bytes(buffer)});
      offset += ub.back().bytes;
    }
  }
  return placements;
}

/// The same reduction over the partial results. It can't be split again, so they are merged in a fixed order.
std::shared_ptr<const Group> merging_group(const Group& split, int partials, const TensorType& type) {
  auto operation = std::make_shared<Operation>(*split.root().operation);
  operation->reduction->combine = std::exchange(operation->reduction->merge, nullptr);
  operation->reduction->lanewise = false;
  operation->access = {Access::aligned(type.shape(), type.shape())};
  operation->cuts.clear();
  const Stage stage{split.root().name, split.root().where, operation, {{type, -1, partials}}, split.root().result};
  return std::make_shared<const Group>(Group{{stage}, {}, split.tile_key, split.machine, true});
}

}  // namespace

Kernel place_kernel(const Choice& choice) {
  const Tiling& tiling = *choice.tiling;
  const Distribution distribution = choice.distribution();
  Kernel kernel{.tile = tiling.grid().tile(),
                .tiles = tiling.grid().tiles(),
                .cores = distribution.cores,
                .buffers = choice.buffers};
  for (const Stage& stage : tiling.group().stages) kernel.ops.push_back(stage.name);
  std::vector<Placement> placements = place_buffers(tiling, choice.buffers, kernel.ub);
  kernel.stream = std::make_shared<TiledStream>(choice.tiling, distribution, choice.buffers, std::move(placements));
  return kernel;
}

GlobalTensor partials_of(const Choice& split) {
  const Group& group = split.tiling->group();
  return {group.root().name + ".partials", group.partials_type(split.distribution().parts)};
}

Kernel merging_kernel(const Choice& split, const Program& program) {
  const int partials = split.tiling->partials().value();
  const auto group = merging_group(split.tiling->group(), partials, program.tensors[partials].type);
  return place_kernel(choose_schedule(group, program, split.distribution().cores));
}

void append_kernels(Program& program, const Choice& choice) {
  program.kernels.push_back(place_kernel(choice));
  const std::optional<int> partials = choice.tiling->partials();
  if (!partials) return;
  if (*partials != std::ssize(program.tensors)) throw InternalError("partial results must be the next tensor");
  program.tensors.push_back(partials_of(choice));
  program.kernels.back().why_separate = fmt::format(
      "{} goes through global memory: several cores share each result, and only a kernel's end makes them wait for "
      "each other.",
      quote(program.tensors.back().name));
  program.kernels.push_back(merging_kernel(choice, program));
}

}  // namespace tilelab::internal
