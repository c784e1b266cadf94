// A listing as text.
#include <fmt/core.h>

#include <utility>

#include "listing/listing_writer.hpp"
#include "loops/loops_text.hpp"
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
    write_loops(kernel, lowered.program, all_, sink_);
  }

  Sink sink_;
  bool all_;
};

}  // namespace

void list_as_text(const LoweredCase& lowered, bool all, const Sink& sink) { TextListing(sink, all).write(lowered); }

}  // namespace tilelab::internal
