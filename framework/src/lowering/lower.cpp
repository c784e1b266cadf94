// The passes from a graph to a program, in order.
#include "lowering/reference.hpp"
#include "schedule/scheduling.hpp"

namespace tilelab {
namespace internal {
namespace {

/// A term is combined within its tile, then across tiles, then across cores.
int64_t combining_depth(const Choice& choice) {
  const TileGrid& grid = choice.tiling->grid();
  int64_t within_tile = 1;
  for (int axis = 0; axis < grid.tile().rank(); ++axis) within_tile *= grid.reduced()[axis] ? grid.tile()[axis] : 1;
  return within_tile + grid.tiles_per_result() + 2 * choice.cores;
}

}  // namespace

Program lower_plan(const Plan& plan,
                   const std::function<Choice(const std::shared_ptr<const Group>&, Program&)>& choose) {
  Program program = plan.program;
  auto references = std::make_shared<References>();
  for (const Plan::Entry& entry : plan.entries) {
    int64_t depth = 0;
    if (entry.needs_kernel) {
      const Choice choice = choose(entry.group, program);
      append_kernels(program, choice);
      depth = combining_depth(choice);
    }
    references->in_order.push_back(reference_of(entry.group, static_cast<int>(program.kernels.size()), depth));
  }
  program.references = references;
  return program;
}

}  // namespace internal

Program lower(const Function& function, const Schedule& schedule, const Machine& machine, const LowerOptions& options) {
  return lower_plan(
      internal::plan_of(function, schedule, machine, options),
      [&](const auto& group, const Program& program) { return choose_schedule(group, program, machine.cores()); });
}

}  // namespace tilelab
