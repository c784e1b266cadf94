// The waits between a core's pipes, which follow from the buffers that micro-ops share.
#include "program/waits.hpp"

#include "isa/operands.hpp"
#include "program/routes.hpp"

namespace tilelab::internal {

void Waits::record(const MicroOp& op, int index, std::map<int, Uses>& buffers) const {
  const Pipe pipe = pipe_of(op, kernel_, machine_);
  for_each_source(op, [&](const View& view) { buffers[view.buffer].readers[pipe] = index; });
  if (op.dst.exists()) buffers[op.dst.buffer] = {{{pipe, index}}, {}};
}

Waits::Waits(const Kernel& kernel, const Machine& machine) : kernel_(kernel), machine_(machine) {
  kernel.loops->for_each_class([&](const TileClass& tiles) {
    std::map<int, Uses> buffers;
    for (const MicroOp& op : tiles.code->ops) record(op, -1, buffers);
    for (auto& [buffer, uses] : buffers) {
      left_open_[buffer].writers.merge(uses.writers);
      left_open_[buffer].readers.merge(uses.readers);
    }
  });
}

std::vector<Wait> Waits::of(const TileCode& body, bool is_first) const {
  std::vector<Wait> waits;
  std::map<int, Uses> buffers = is_first ? std::map<int, Uses>() : left_open_;
  for (int index = 0; index < std::ssize(body.ops); ++index) {
    const MicroOp& op = body.ops[index];
    const Pipe own = pipe_of(op, kernel_, machine_);
    const auto wait_for = [&](const LastOps& others, int buffer, bool for_data) {
      for (const auto& [pipe, after] : others) {
        // A pipe runs in order, so a wait for one of its micro-ops covers all that came before.
        const auto covers = [&, other = pipe, wanted = after](const Wait& wait) {
          return wait.pipe == other && pipe_of(body.ops[wait.op], kernel_, machine_) == own &&
                 (wait.after >= 0 ? wait.after >= wanted : wanted < 0 && wait.buffer == buffer);
        };
        if (pipe != own && std::ranges::none_of(waits, covers)) waits.push_back({index, pipe, buffer, for_data, after});
      }
    };
    for_each_source(op, [&](const View& view) { wait_for(buffers[view.buffer].writers, view.buffer, true); });
    if (op.dst.exists()) {
      wait_for(buffers[op.dst.buffer].readers, op.dst.buffer, false);
      wait_for(buffers[op.dst.buffer].writers, op.dst.buffer, false);
    }
    record(op, index, buffers);
  }
  return waits;
}

}  // namespace tilelab::internal
