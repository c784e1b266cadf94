#include <tilelab/internal/scheduling.hpp>

#include "lowering/reference.hpp"

namespace tilelab {
namespace {

/// A term is combined within its tile, then across tiles, then across cores.
int64_t combining_depth(const internal::Choice& choice) {
  const internal::TileGrid& grid = choice.tiling->grid();
  int64_t within_tile = 1;
  for (int axis = 0; axis < grid.tile().rank(); ++axis) within_tile *= grid.reduced()[axis] ? grid.tile()[axis] : 1;
  return within_tile + grid.tiles_per_result() + 2 * choice.cores;
}

}  // namespace

Program lower(const Function& function, const Schedule& schedule, const Machine& machine, const LowerOptions& options) {
  internal::Plan plan = internal::plan_of(function, schedule, machine, options);
  Program program = std::move(plan.program);
  auto references = std::make_shared<internal::References>();
  for (const internal::Plan::Step& step : plan.steps) {
    int64_t depth = 0;
    if (step.needs_kernel) {
      const internal::Choice choice = choose_schedule(step.group, program, machine.cores());
      append_kernels(program, choice);
      depth = combining_depth(choice);
    }
    references->in_order.push_back(reference_of(step.group, static_cast<int>(program.kernels.size()), depth));
  }
  program.references = references;
  return program;
}

}  // namespace tilelab
