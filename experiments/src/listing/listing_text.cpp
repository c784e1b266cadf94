// A listing as text.
#include <fmt/core.h>

#include <utility>

#include "listing/kernel_listing.hpp"
#include "listing/listing_writer.hpp"
#include "report/legality.hpp"
#include "report/report_text.hpp"
#include "report/table.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::string expression(const Node& node, const std::vector<Node>& nodes) {
  if (!node.op) return "input";
  std::vector<std::string> arguments;
  for (const int input : node.inputs) arguments.push_back(nodes[input].name);
  if (node.number)
    arguments.insert(arguments.begin() + node.number_at.value_or(arguments.size()), node.number->to_string());
  for (const auto& [name, value] : node.attributes) arguments.push_back(name + "=" + to_string(value));
  return fmt::format("{}({})", node.op->name, joined(arguments));
}

std::string ub_map(const Kernel& kernel) {
  Table table({{kernel.unit() == Unit::vector ? "UB buffer" : "buffer"},
               {"offset", Table::Align::right},
               {"bytes", Table::Align::right}});
  for (const UbBuffer& buffer : kernel.ub) table.add({buffer.name, grouped(buffer.offset), grouped(buffer.bytes)});
  return table.text("  ");
}

std::string rows_text(const ListedBody& body) {
  std::vector<std::string> parts;
  for (const BufferRows& rows : body.rows) {
    parts.push_back(fmt::format("{} {}{}", body.buffers[rows.buffer], counted(rows.length, "byte"),
                                rows.pitch > 0 ? " at a pitch of " + grouped(rows.pitch) : " in one row"));
  }
  return joined(parts, "; ");
}

std::string bursts_text(const BurstGroup& group) {
  std::string text = fmt::format("{} of {}", counted(group.count, "burst"), counted(group.length, "byte"));
  if (group.per_instruction > 1)
    text +=
        fmt::format(", gaps of {} in global memory and {} in the UB", grouped(group.global_gap), grouped(group.ub_gap));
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

class TextListing {
 public:
  TextListing(Sink sink, bool all) : sink_(std::move(sink)), all_(all) {}

  void write(const LoweredCase& lowered) const {
    const Program& program = lowered.program;
    sink_(fmt::format("{} on {}: {}, {}\n", printable(program.name), printable(program.machine.name()),
                      counted(std::ssize(program.kernels), "kernel"), legality(lowered.report)));
    write_graph(lowered);
    for (std::size_t index = 0; index < shown(program.kernels.size()); ++index) write_kernel(lowered, index);
    note_rest(program.kernels.size(), "more kernel");
    sink_(violations_text(shortened(program.name), lowered.report, shown(lowered.report.violations.size())));
  }

 private:
  std::size_t shown(std::size_t count) const { return shown_of(count, all_); }

  void note_rest(std::size_t count, std::string_view noun) const {
    if (shown(count) == count) return;
    sink_(fmt::format("  ... and {}; {} lists them.\n", counted(static_cast<int64_t>(count - shown(count)), noun),
                      option_name("all")));
  }

  void write_graph(const LoweredCase& lowered) const {
    const std::vector<Node>& nodes = lowered.graph.function.graph().nodes;
    Table table = Table::plain(3);
    for (std::size_t index = 0; index < lowered.types.size(); ++index) {
      table.add({nodes[index].name, to_string(lowered.types[index]), expression(nodes[index], nodes)});
    }
    sink_(table.text("  "));
    note_rest(nodes.size(), "more tensor");
    sink_(fmt::format("  outputs: {}\n", printable(joined(output_names(lowered.graph.function)))));
  }

  void write_kernel(const LoweredCase& lowered, std::size_t index) const {
    const Kernel& kernel = lowered.program.kernels[index];
    sink_(fmt::format("\nkernel {}: {}\n  {} of {} on {}, {}\n  micro-ops: {}\n\n{}\n", index,
                      printable(joined(kernel.ops)), counted(kernel.tiles, "tile"), to_string(kernel.tile),
                      counted(kernel.cores, "core"), counted(kernel.buffers, "buffer"),
                      micro_op_counts(lowered.report.kernels.at(index)), ub_map(kernel)));
    std::string indent = "  ";
    const auto write_loop = [&](const TreeLine& line) {
      if (line.is_end) return indent.resize(indent.size() - 2);
      sink_(indent + loop_text(line.node) + '\n');
      if (line.node.kind == LoopNode::Kind::loop) indent += "  ";
    };
    const int64_t omitted = list_kernel(kernel, lowered.program, all_,
                                        {write_loop, [&](const ListedBody& body) { write_body(body, indent); }});
    if (omitted > 0)
      sink_(fmt::format("  ... and {} of tile; {} lists them.\n", counted(omitted, "more kind"), option_name("all")));
  }

  void write_body(const ListedBody& body, const std::string& indent) const {
    std::string text = indent + (all_ ? fmt::format("core {}", body.core) : "");
    if (body.is_tile && body.origin) text += (all_ ? ", tile at " : "tile at ") + to_string(*body.origin);
    if (body.is_tile && body.count > 1) text += fmt::format(" (and {} more like it)", grouped(body.count - 1));
    if (!body.is_tile) text += fmt::format("on each core that has a tile here ({})", counted(body.count, "time"));
    text += fmt::format(":\n{}  rows: {}\n", indent, rows_text(body));
    auto group = body.bursts.begin();
    auto wait = body.waits.begin();
    for (std::size_t index = 0; index < shown(body.micro_ops.size()); ++index) {
      for (; wait != body.waits.end() && std::cmp_equal(wait->op, index); ++wait) {
        text += fmt::format("{}  wait for {} to {} {}\n", indent, to_string(wait->pipe),
                            wait->for_data ? "write" : "release", body.buffers[wait->buffer]);
      }
      text += fmt::format("{}  {}\n", indent, printable(body.micro_ops[index]));
      for (; group != body.bursts.end() && group->micro_op == index; ++group)
        text += fmt::format("{}      {}\n", indent, bursts_text(*group));
    }
    sink_(text);
    note_rest(body.micro_ops.size(), "more micro-op");
  }

  Sink sink_;
  bool all_;
};

}  // namespace

void list_as_text(const LoweredCase& lowered, bool all, const Sink& sink) { TextListing(sink, all).write(lowered); }

}  // namespace tilelab::internal
