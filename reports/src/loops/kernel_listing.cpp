// Picks what a listing shows of a kernel: its loops, or every tile.
#include "loops/kernel_listing.hpp"

#include <utility>

namespace tilelab::internal {
namespace {

constexpr int64_t most_listed_bodies = 32;

void list_every_run(const Kernel& kernel, const Program& program, const Waits& waits, const KernelVisitor& visit) {
  const KernelLoops& loops = *kernel.loops;
  int last_core = -1;
  ReadWith reader([&](const TileRun& run) {
    TileCode body = *run.code;
    for (int64_t tile = 0; tile < run.count && run.end_op > 0; ++tile) {
      ListedBody listed{.core = run.core, .origin = loops.instruction(run, tile, 0).tile};
      for (const Placement& buffer : loops.placements)
        listed.buffers.push_back(kernel.ub[buffer.in_slot(static_cast<int>((run.slot + tile) % loops.slots))].name);
      for (int op = 0; op < run.end_op; ++op) {
        const MicroOp placed = loops.instruction(run, tile, op).op;
        listed.micro_ops.push_back(describe(placed, kernel, program));
        body.ops[op].box = placed.box;
      }
      listed.rows = buffer_rows(body.ops);
      listed.bursts = burst_groups(body.ops, program);
      listed.waits = waits.of(body, std::exchange(last_core, run.core) != run.core);
      visit.body(listed);
    }
    return true;
  });
  loops.walk_all(reader);
}

/// A loop of one iteration is listed only if it is the scope of some `ops`.
bool is_worth_a_line(const LoopNode& loop) {
  return loop.count > 1 || std::ranges::count(loop.inner, LoopNode::Kind::ops, &LoopNode::kind) > 0;
}

}  // namespace

int64_t list_kernel(const Kernel& kernel, const Program& program, bool all, const KernelVisitor& visit) {
  const KernelLoops& loops = *kernel.loops;
  const Waits waits(kernel, program.machine);
  if (all) {
    list_every_run(kernel, program, waits, visit);
    return 0;
  }
  int64_t room = most_listed_bodies;
  std::vector<bool> shown_loops;
  loops.for_each_line([&](const TreeLine& line) {
    if (line.is_end) {
      if (shown_loops.back()) visit.loop(line);
      shown_loops.pop_back();
    } else if (line.runs.code == nullptr) {
      const bool is_loop = line.node.kind == LoopNode::Kind::loop;
      const bool shown = room > 0 && (!is_loop || is_worth_a_line(line.node));
      if (is_loop) shown_loops.push_back(shown);
      if (shown) visit.loop(line);
    } else if (room-- > 0) {
      ListedBody listed{line.node.kind == LoopNode::Kind::tile, 0, line.runs.code->origin, line.runs.count};
      while (loops.distribution.first_tile(listed.core + 1) <= line.tiles_before - (listed.is_tile ? 0 : 1))
        ++listed.core;
      for (const Placement& buffer : loops.placements) listed.buffers.push_back(buffer.name);
      for (int op = 0; op < line.runs.end_op; ++op)
        listed.micro_ops.push_back(describe_in_loops(line.runs, op, kernel, program));
      listed.rows = buffer_rows(line.runs.code->ops);
      listed.bursts = burst_groups(line.runs.code->ops, program);
      listed.waits = waits.of(*line.runs.code, line.runs.id == 0 && line.depth == 0);
      visit.body(listed);
    }
  });
  return std::max<int64_t>(0, -room);
}

}  // namespace tilelab::internal
