// The steps of `lower`, for a tuner that takes the choice of schedule into its own hands.
#pragma once

#include <tilelab/lower.hpp>

#include "schedule/estimate.hpp"

namespace tilelab::internal {

/// Throws `Error` for a tile, a core count or a buffer count out of range. Its key is `prefix` and the key's name.
void validate(const Schedule& schedule, const std::string& prefix);

/// How much of the graph's and the ops' schedules counts. A forced one always counts whole.
enum class GivenSchedules : std::uint8_t { whole, only_fuse };

/// Binds symbols, drops unused ops, turns views into aliases and fuses the rest into groups.
Plan plan_of(const Function& function, const Schedule& schedule, const Machine& machine, const LowerOptions& options,
             GivenSchedules given = GivenSchedules::whole);

/// A schedule with nothing left out. The tiling fits the UB, and stores partial results if `cores` splits it.
struct Choice {
  std::shared_ptr<const Tiling> tiling;
  int cores = 1;
  int buffers = 1;
};

/// A tiling, and the buffer counts with which it is the one to use for its tile.
struct LaidOut {
  std::shared_ptr<const Tiling> tiling;
  int least_buffers = 1;
  int most_buffers = 1;
};

/// The legal layouts of a tile that fit the UB. For each count of buffers it is the cheapest that fits, whatever the
/// cores, so that a tile and a count of buffers name one program. What it cost is added to `expanded_ops`.
std::vector<LaidOut> legal_layouts(const std::shared_ptr<const Group>& group, const Program& program, const Shape& tile,
                                   const Detail& detail = {}, int64_t* expanded_ops = nullptr);

/// Enough for a first estimate, from about so many tiles.
Detail glance_detail(const Group& group, int64_t tiles);

/// Completes the group's schedule by estimate. It is legal unless a given tile fits no legal way.
/// Throws `Error` if what the schedule fixes doesn't fit at all.
Choice choose_schedule(const std::shared_ptr<const Group>& group, const Program& program, int most_cores);

Kernel place_kernel(const Choice& choice);

/// Appends the group's kernel. A split reduction also appends its partial results, and a kernel that merges them.
void append_kernels(Program& program, const Choice& choice);

/// Appends the kernels that `choose` decides on, group by group, and the references.
Program lower_plan(const Plan& plan,
                   const std::function<Choice(const std::shared_ptr<const Group>&, Program&)>& choose);

}  // namespace tilelab::internal
