#pragma once

#include <tilelab/internal/estimate.hpp>
#include <tilelab/lower.hpp>

/// The steps of `lower`, for a tuner that takes the choice of schedule into its own hands.
namespace tilelab::internal {

/// Throws `Error` for a tile, a core count or a buffer count out of range.
void validate(const Schedule& schedule, const Machine& machine);

/// Binds symbols, drops unused ops, turns views into aliases and fuses the rest into groups.
Plan plan_of(const Function& function, const Schedule& schedule, const Machine& machine, const LowerOptions& options);

/// A schedule with nothing left out. The tiling's UB need fits the machine.
struct Choice {
  std::shared_ptr<const Tiling> tiling;
  int cores = 1;
  int buffers = 1;
};

/// Completes the group's schedule by estimate. Throws `Error` if what the schedule fixes doesn't fit.
Choice choose_schedule(const std::shared_ptr<const Group>& group, const Program& program);

/// Appends the group's kernel. A split reduction also appends its partial results, and a kernel that merges them.
void append_kernels(Program& program, const Choice& choice);

/// The kernel for one tiling alone. Its `partial()` must agree with whether `distribution` splits.
Kernel place_kernel(const std::shared_ptr<const Tiling>& tiling, const Distribution& distribution, int buffers);

}  // namespace tilelab::internal
