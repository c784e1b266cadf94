// Tunes a graph kernel by kernel.
#include "analysis/range_checks.hpp"
#include "lowering/lower_plan.hpp"
#include "lowering/plan.hpp"
#include "report/gap_reason.hpp"
#include "schedule/default_schedule.hpp"
#include "tuning/kernel_search.hpp"
#include "tuning/tune_graph.hpp"

namespace tilelab {
namespace internal {

Tuned tune_graph(const Function& function, const Schedule& schedule, const Machine& machine,
                 const LowerOptions& options, const Allowance& allowance) {
  const Plan plan = plan_of(function, schedule, machine, options, GivenSchedules::only_fuse);
  // What a kernel finds in L2 hardly depends on any schedule, so the default ones tell it, and kernels are tuned apart.
  std::vector<std::size_t> first_kernels;
  const Program usual = lower_plan(plan, [&](const std::shared_ptr<const Group>& group, Program& program) {
    first_kernels.push_back(program.kernels.size());
    return choose_schedule(group, program, machine.cores());
  });
  const std::vector<L2Hits> residency = l2_residency(usual, check_and_total(usual));

  Tuned tuned;
  tuned.tuning.default_cycles = time_program(usual, 1).cycles;
  tuned.program = lower_plan(plan, [&](const std::shared_ptr<const Group>& group, Program& program) {
    // If the default splits a reduction, its second kernel is the one that stores the result.
    const std::size_t index = tuned.tuning.schedules.size();
    const std::size_t end = index + 1 < first_kernels.size() ? first_kernels[index + 1] : usual.kernels.size();
    L2Hits found;
    for (std::size_t kernel = first_kernels[index]; kernel < end; ++kernel)
      found.entries.insert(found.entries.end(), residency[kernel].entries.begin(), residency[kernel].entries.end());
    std::erase_if(found.entries,
                  [&](const L2Hits::Entry& entry) { return entry.tensor >= std::ssize(plan.program.tensors); });
    Choice choice = search_schedule(
        group, program, found, tuned.tuning,
        allowance.part(std::ssize(first_kernels) - static_cast<int64_t>(index), std::ssize(first_kernels)));
    const Shape& tile = choice.tiling->grid().tile();
    tuned.tuning.schedules.emplace_back(group->root().name,
                                        Schedule{{tile.begin(), tile.end()}, choice.cores, choice.buffers});
    return choice;
  });
  tuned.tuning.gap_reason = gap_reason(time_program(tuned.program, 1));
  return tuned;
}

}  // namespace internal

Tuned tune(const Function& function, const Machine& machine, const LowerOptions& options) {
  return internal::tune_graph(function, {}, machine, options);
}

}  // namespace tilelab
