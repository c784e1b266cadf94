#include <tilelab/internal/scheduling.hpp>

#include "lowering/reference.hpp"

namespace tilelab {

Program lower(const Function& function, const Schedule& schedule, const Machine& machine, const LowerOptions& options) {
  internal::Plan plan = internal::plan_of(function, schedule, machine, options);
  Program program = std::move(plan.program);
  auto references = std::make_shared<internal::References>();
  for (const internal::Plan::Step& step : plan.steps) {
    if (step.needs_kernel) append_kernels(program, choose_schedule(step.group, program, machine.cores()));
    references->in_order.push_back(reference_of(step.group, static_cast<int>(program.kernels.size())));
  }
  program.references = references;
  return program;
}

}  // namespace tilelab
