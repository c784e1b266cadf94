// A listing as text.
#include <fmt/core.h>

#include <utility>

#include "listing/listing_writer.hpp"
#include "listing/tile_listing.hpp"
#include "report/legality.hpp"
#include "report/report_text.hpp"
#include "report/table.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::string expression(const Statement& statement) {
  if (statement.op.empty()) return "input";
  std::vector<std::string> arguments = statement.in;
  if (statement.number) arguments.insert(arguments.begin() + statement.number_at, statement.number->to_string());
  for (const auto& [name, value] : statement.attributes) arguments.push_back(name + "=" + to_string(value));
  return fmt::format("{}({})", statement.op, joined(arguments));
}

std::string ub_map(const Kernel& kernel) {
  Table table({{"UB buffer"}, {"offset", Table::Align::right}, {"bytes", Table::Align::right}});
  for (const UbBuffer& buffer : kernel.ub) table.add({buffer.name, grouped(buffer.offset), grouped(buffer.bytes)});
  return table.text("  ");
}

std::string rows_text(const std::vector<BufferRows>& buffers) {
  std::vector<std::string> parts;
  parts.reserve(buffers.size());
  for (const BufferRows& rows : buffers) {
    parts.push_back(fmt::format("{} {}{}", shortened(rows.buffer), counted(rows.length, "byte"),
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

class TextListing final : public ListingWriter {
 public:
  TextListing(Sink sink, bool all) : sink_(std::move(sink)), all_(all) {}

  void add(const LoweredCase& lowered) override {
    const Program& program = lowered.program;
    if (std::exchange(started_, true)) sink_("\n");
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
    const std::vector<Statement>& statements = lowered.graph.statements;
    Table table = Table::plain(3);
    for (std::size_t index = 0; index < lowered.types.size(); ++index) {
      table.add({statements[index].out, to_string(lowered.types[index]), expression(statements[index])});
    }
    sink_(table.text("  "));
    note_rest(statements.size(), "more tensor");
    sink_(fmt::format("  outputs: {}\n", printable(joined(lowered.graph.outputs))));
  }

  void write_kernel(const LoweredCase& lowered, std::size_t index) const {
    const Kernel& kernel = lowered.program.kernels[index];
    sink_(fmt::format("\nkernel {}: {}\n  {} of {} on {}, {}\n  micro-ops: {}\n\n{}", index,
                      printable(joined(kernel.ops)), counted(kernel.tiles, "tile"), to_string(kernel.tile),
                      counted(kernel.cores, "core"), counted(kernel.buffers, "buffer"),
                      micro_op_counts(lowered.report.kernels.at(index)), ub_map(kernel)));
    const Omissions omitted =
        list_tiles(kernel, lowered.program, all_, [&](const ListedTile& tile) { write_tile(tile); });
    if (omitted.kinds > 0)
      sink_(fmt::format("\n  ... and {} of tile; {} lists them.\n", counted(omitted.kinds, "more kind"),
                        option_name("all")));
    if (omitted.looked_at) {
      sink_(fmt::format("\n  These kinds are of the first {} tiles; {} lists every tile.\n",
                        grouped(*omitted.looked_at), option_name("all")));
    }
  }

  void write_tile(const ListedTile& tile) const {
    std::string text = fmt::format("\n  core {}", tile.core);
    if (tile.origin) text += ", tile at " + to_string(*tile.origin);
    if (tile.alike > 1) text += fmt::format(" (and {} more like it)", grouped(tile.alike - 1));
    text += fmt::format("\n    rows: {}\n", rows_text(tile.rows));
    auto group = tile.bursts.begin();
    for (std::size_t index = 0; index < shown(tile.micro_ops.size()); ++index) {
      text += "    " + printable(tile.micro_ops[index]) + '\n';
      for (; group != tile.bursts.end() && group->micro_op == index; ++group)
        text += fmt::format("        {}\n", bursts_text(*group));
    }
    sink_(text);
    note_rest(tile.micro_ops.size(), "more micro-op");
  }

  Sink sink_;
  bool all_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<ListingWriter> text_listing(const Sink& sink, bool all) {
  return std::make_unique<TextListing>(sink, all);
}

}  // namespace tilelab::internal
