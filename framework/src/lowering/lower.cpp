// The passes from a graph to a program, in order.
#include <fmt/core.h>

#include "lowering/exact_pass.hpp"
#include "lowering/reference.hpp"
#include "schedule/scheduling.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

/// A term is combined within its tile, then across tiles, then across cores.
int64_t combining_depth(const Choice& choice) {
  const TileGrid& grid = choice.tiling->grid();
  const Shape lanes = choice.tiling->lanes().value_or(grid.tile());
  int64_t within_tile = 1;
  int64_t steps_a_tile = 1;
  for (int axis = 0; axis < lanes.rank(); ++axis) {
    if (!grid.reduced()[axis]) continue;
    within_tile *= lanes[axis];
    steps_a_tile *= ceil_div(grid.tile()[axis], lanes[axis]);
  }
  return within_tile + grid.tiles_per_result() * steps_a_tile + 2 * choice.cores;
}

std::string layout_warning(const Choice& choice) {
  const Tiling& tiling = *choice.tiling;
  const Tiling legal(tiling.shared_group(), tiling.grid().tile(), {.layout = RowLayout::packed});
  return fmt::format(
      "tile {} of {} needs {} bytes of UB under the chip's rules, and a kernel may use {}. It runs without "
      "them, with its rows packed and no temporaries. Use a smaller tile or fewer buffers.",
      to_string(tiling.grid().tile()), quote(tiling.group().root().name), grouped(legal.ub_bytes(choice.buffers)),
      grouped(tiling.group().machine.model().usable_ub()));
}

}  // namespace

Program lower_plan(const Plan& plan,
                   const std::function<Choice(const std::shared_ptr<const Group>&, Program&)>& choose) {
  Program program = plan.program;
  auto references = std::make_shared<References>();
  for (const Plan::Entry& entry : plan.entries) {
    std::optional<Choice> choice;
    if (entry.needs_kernel) append_kernels(program, choice.emplace(choose(entry.group, program)));
    if (choice && choice->tiling->layout() == RowLayout::as_written)
      program.warnings.push_back(layout_warning(*choice));
    Reference& reference = references->in_order.emplace_back(
        reference_of(entry.group, static_cast<int>(program.kernels.size()), choice ? combining_depth(*choice) : 0));
    if (choice) reference.exact_pass = exact_pass_of(*choice, program.machine);
    if (reference.exact_pass)
      reference.working_bytes = checked_add(reference.working_bytes, entry.group->root().operands[0].type.bytes());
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
