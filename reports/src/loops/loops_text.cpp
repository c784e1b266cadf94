// A kernel's loops, micro-ops and waits as text.
#include "loops/loops_text.hpp"

#include <fmt/core.h>

#include <utility>

#include "loops/kernel_listing.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// Fractals have no pitch to choose, so only the UB's buffers are named.
std::string rows_text(const ListedBody& body, const Kernel& kernel) {
  std::vector<std::string> parts;
  for (const BufferRows& rows : body.rows) {
    const std::string& name = body.buffers[rows.buffer];
    const auto is_on_cube = [&](const UbBuffer& buffer) {
      return buffer.name.starts_with(name) && !buffer.memory.empty();
    };
    if (kernel.unit() != Unit::vector && std::ranges::any_of(kernel.ub, is_on_cube)) continue;
    parts.push_back(fmt::format("{} {}{}", body.buffers[rows.buffer], counted(rows.length, "byte"),
                                rows.pitch > 0 ? " at a pitch of " + grouped(rows.pitch) : " in one row"));
  }
  return joined(parts, "; ");
}

std::string bursts_text(const BurstGroup& group, bool is_vector) {
  std::string text = fmt::format("{} of {}", counted(group.count, "burst"), counted(group.length, "byte"));
  if (group.per_instruction > 1)
    text += fmt::format(", gaps of {} in global memory and {} in the {}", grouped(group.global_gap),
                        grouped(group.ub_gap), is_vector ? "UB" : "core");
  if (group.instructions > 1)
    text += fmt::format("; {} instructions of at most {}", grouped(group.instructions),
                        counted(group.per_instruction, "burst"));
  return text;
}

std::string loop_text(const LoopNode& node) {
  if (node.kind == LoopNode::Kind::stop) return "the last round ends here";
  if (node.count == 1) return "once:";
  return fmt::format("for i{} in range(0, {}{}):", node.axis, node.count * node.step,
                     node.step > 1 ? fmt::format(", {}", node.step) : "");
}

std::string unlisted_note(int64_t count, std::string_view noun) {
  return count > 0 ? fmt::format("  ... and {}; {} lists them.\n", counted(count, noun), option_name("all")) : "";
}

std::string body_text(const ListedBody& body, const Kernel& kernel, const std::string& indent, bool all) {
  constexpr int64_t most_micro_ops = 100;
  std::string text = indent + (all ? fmt::format("core {}", body.core) : "");
  if (body.is_tile && body.origin) text += (all ? ", tile at " : "tile at ") + to_string(*body.origin);
  if (body.is_tile && body.count > 1) text += fmt::format(" (and {} more like it)", grouped(body.count - 1));
  if (!body.is_tile) text += fmt::format("on each core that has a tile here ({})", counted(body.count, "time"));
  const std::string rows = rows_text(body, kernel);
  text += rows.empty() ? ":\n" : fmt::format(":\n{}  rows: {}\n", indent, rows);
  auto group = body.bursts.begin();
  auto wait = body.waits.begin();
  const int64_t shown = all ? std::ssize(body.micro_ops) : std::min(most_micro_ops, std::ssize(body.micro_ops));
  for (int64_t index = 0; index < shown; ++index) {
    for (; wait != body.waits.end() && std::cmp_equal(wait->op, index); ++wait) {
      text += fmt::format("{}  wait for {} to {} {}\n", indent, to_string(wait->pipe),
                          wait->for_data ? "write" : "release", body.buffers[wait->buffer]);
    }
    text += fmt::format("{}  {}\n", indent, printable(body.micro_ops[index]));
    for (; group != body.bursts.end() && std::cmp_equal(group->micro_op, index); ++group)
      text += fmt::format("{}      {}\n", indent, bursts_text(*group, kernel.unit() == Unit::vector));
  }
  return text + unlisted_note(std::ssize(body.micro_ops) - shown, "more micro-op");
}

}  // namespace

void write_loops(const Kernel& kernel, const Program& program, bool all,
                 const std::function<void(std::string_view)>& sink) {
  std::string indent = "  ";
  const auto write_loop = [&](const TreeLine& line) {
    if (line.is_end) return indent.resize(indent.size() - 2);
    sink(indent + loop_text(line.node) + '\n');
    if (line.node.kind == LoopNode::Kind::loop) indent += "  ";
  };
  const auto write_body = [&](const ListedBody& body) { sink(body_text(body, kernel, indent, all)); };
  const int64_t omitted = list_kernel(kernel, program, all, {write_loop, write_body});
  if (omitted > 0)
    sink(fmt::format("  ... and {} of tile; {} lists them.\n", counted(omitted, "more kind"), option_name("all")));
}

}  // namespace tilelab::internal
