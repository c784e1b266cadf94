// The passes from a graph to a program, in order.
#include <fmt/core.h>

#include "lowering/lower_plan.hpp"
#include "lowering/plan.hpp"
#include "lowering/reference.hpp"
#include "schedule/default_schedule.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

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
    if (choice) program.kernels.back().why_separate = entry.why_separate;
    references->in_order.push_back(reference_of(entry.group, choice, static_cast<int>(program.kernels.size())));
  }
  references->traffic = plan.traffic;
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
