// A core loops over the numbers of its tiles. Each loop of the tree turns such a number into its index, and each class
// of tiles is a branch.
#include "pto/kernel_printer.hpp"

#include <fmt/format.h>

#include <set>

#include "machine/cost.hpp"
#include "pto/flags.hpp"
#include "pto/instructions.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// The vector pipe may start an instruction before the previous one has ended, unless a barrier stands between them.
class Barriers {
 public:
  /// The buffers that stay from tile to tile may still be in use.
  explicit Barriers(const KernelLoops& loops) {
    for (int buffer = 0; buffer < std::ssize(loops.placements); ++buffer) {
      if (loops.placements[buffer].slot_stride == 0) written_.insert(buffer);
    }
    written_.insert(scratch);
  }

  bool is_needed_before(const MicroOp& op, bool uses_scratch) {
    bool is_needed = read_.contains(op.dst.buffer) || (uses_scratch && written_.contains(scratch));
    for_each_view(op, [&](const View& view) { is_needed = is_needed || written_.contains(view.buffer); });
    if (is_needed) read_ = written_ = {};
    for_each_source(op, [&](const View& view) { read_.insert(view.buffer); });
    written_.insert({op.dst.buffer, uses_scratch ? scratch : op.dst.buffer});
    return is_needed;
  }

 private:
  static constexpr int scratch = -1;

  std::set<int> read_;
  std::set<int> written_;
};

class KernelPrinter {
 public:
  explicit KernelPrinter(const Scope& scope)
      : scope_(scope),
        source_(scope.source),
        kernel_(scope.kernel),
        loops_(*kernel_.loops),
        is_cube_(kernel_.unit() == Unit::cube),
        flags_(kernel_, scope.program.machine) {}

  void print() {
    print_buffers();
    print_share_of_core();
    if (is_cube_) source_.line("bool begins = true;  // the next MMAD starts new sums");
    flags_.print_start(source_);
    const LoopNode& root = loops_.tree->root;
    print_statements(root, false, [&] { print_outside_tiles(); });
    source_.open("for (int64_t tile = first; tile < last; ++tile)");
    if (kernel_.buffers > 1) source_.line(fmt::format("const int slot = (tile - first) % {};", kernel_.buffers));
    print_branches(root, "tile", 0);
    source_.close();
    print_statements(root, true, [&] { print_outside_tiles(); });
    flags_.print_end(source_);
  }

 private:
  void print_buffers() {
    std::vector<Placement> placements = loops_.placements;
    std::ranges::sort(placements, {}, &Placement::first);
    source_.line(is_cube_ ? "// Where the buffers lie, each in the memory that it is named after"
                          : "// Where the buffers lie in the UB");
    for (const Placement& placement : placements) {
      std::vector<int64_t> offsets(placement.slot_stride > 0 ? kernel_.buffers : 1);
      for (int slot = 0; slot < std::ssize(offsets); ++slot) offsets[slot] = kernel_.ub[placement.in_slot(slot)].offset;
      const std::string value =
          offsets.size() == 1 ? fmt::format(" = {}", offsets[0]) : fmt::format("[] = {{{}}}", fmt::join(offsets, ", "));
      source_.line(fmt::format("constexpr int {}{};  // {} bytes", placement.name, value,
                               grouped(kernel_.ub[placement.first].bytes)));
    }
    source_.line();
  }

  void print_share_of_core() {
    const auto [parts, units, cores, together] = loops_.distribution;
    const std::string scale =
        (together > 1 ? fmt::format(" * {}", together) : "") + (parts > 1 ? fmt::format(" / {}", parts) : "");
    source_.line(fmt::format("constexpr int64_t cores = {};", cores));
    source_.line("const int64_t core = get_block_idx();");
    source_.line(fmt::format("const int64_t first = core * {} / cores{};", units, scale));
    source_.line(fmt::format("const int64_t last = (core + 1) * {} / cores{};", units, scale));
    if (parts > 1) source_.line(fmt::format("const int64_t part = core * {} / cores % {};", units, parts));
    scope_.indices[part_entry] = parts > 1;
  }

  /// Calls `print` for each of the `ops` statements that begin a round of the loop, or that end one.
  template <typename Print>
  void print_statements(const LoopNode& loop, bool at_end, const Print& print) {
    int64_t before = 0;
    for (const LoopNode& node : loop.inner) {
      before += node.tiles * node.copies;
      if (node.kind != LoopNode::Kind::ops) continue;
      if (before != 0 && before != loop.tiles_a_round)
        throw Error("", "micro-ops stand between the tiles of one round. Emit a program as `lower` made it.");
      for (int64_t copy = 0; (before > 0) == at_end && copy < node.copies; ++copy) print();
    }
  }

  void print_outside_tiles() {
    const TileCode& body = next_body();
    const auto has_slots = [&](const MicroOp& op) { return is_transfer(op.opcode) && kernel_.buffers > 1; };
    const bool needs_slot = std::ranges::any_of(body.ops, has_slots);
    if (needs_slot) source_.open("");
    if (needs_slot) source_.line("constexpr int slot = 0;");
    print_body(body);
    if (needs_slot) source_.close();
  }

  /// `place` is an expression for the current tile's number within the loop.
  void print_loop(const LoopNode& loop, std::string place, int depth) {
    const auto outer = scope_.indices;
    const int64_t length = loop.tiles_a_round;
    if (place.find(' ') != std::string::npos) place = fmt::format("({})", place);
    if (loop.count > 1) {
      source_.line(fmt::format("const int64_t {} = {}{}{};", Scope::index_name(loop.axis), place,
                               length > 1 ? fmt::format(" / {}", length) : "",
                               loop.step > 1 ? fmt::format(" * {}", loop.step) : ""));
      scope_.indices.set(loop.axis);
      if (length > 1) source_.line(fmt::format("const int64_t place{} = {} % {};", depth, place, length));
      place = length > 1 ? fmt::format("place{}", depth) : "0";
    }
    const auto print_if = [&](const std::string& condition) {
      source_.open(fmt::format("if ({})", condition));
      print_body(next_body());
      source_.close();
    };
    print_statements(loop, false, [&] { print_if(fmt::format("{} == 0 || tile == first", place)); });
    print_branches(loop, place, depth + 1);
    print_statements(loop, true, [&] { print_if(fmt::format("{} == {} || tile + 1 == last", place, length - 1)); });
    scope_.indices = outer;
  }

  void print_branches(const LoopNode& loop, const std::string& place, int depth) {
    int64_t start = 0;
    for (const LoopNode& node : loop.inner) {
      for (int64_t copy = 0; node.tiles > 0 && copy < node.copies; ++copy, start += node.tiles) {
        const bool is_last = start + node.tiles == loop.tiles_a_round;
        const std::string test = fmt::format("if ({} < {})", place, start + node.tiles);
        if (start > 0) source_.reopen(is_last ? "else" : "else " + test);
        if (start == 0 && !is_last) source_.open(test);
        if (node.kind == LoopNode::Kind::loop) {
          print_loop(node, Sum(-start).add(1, place).text(), depth);
        } else {
          const TileCode& body = next_body();
          if (body.origin && kernel_.tiles > 1) source_.line("// Tiles like the one at " + to_string(*body.origin));
          print_body(body);
        }
        if (start > 0 && is_last) source_.close();
      }
    }
  }

  const TileCode& next_body() { return loops_.tree->bodies.at(next_body_++, scratch_); }

  std::string stage_of(const MicroOp& op) const {
    if (!is_transfer(op.opcode)) return "Compute " + quoted_in_source(kernel_.ops.at(op.source));
    return (op.opcode == Opcode::COPY_IN ? "Load " : "Store ") +
           quoted_in_source(scope_.program.tensors[op.tensor].name);
  }

  void print_body(const TileCode& body) {
    const std::vector<std::vector<std::string>> flags = flags_.around(body);
    Barriers barriers(loops_);
    std::string stage;
    for (std::size_t index = 0; index < body.ops.size(); ++index) {
      const MicroOp& op = body.ops[index];
      // A stage's comment stands after the flags that end the previous stage.
      const auto waits = std::ranges::find_if(flags[index].rbegin(), flags[index].rend(), [](const std::string& call) {
                           return call.starts_with("set");
                         }).base();
      std::for_each(flags[index].begin(), waits, [&](const std::string& call) { source_.line(call); });
      if (stage != stage_of(op)) source_.line("// " + (stage = stage_of(op)));
      std::for_each(waits, flags[index].end(), [&](const std::string& call) { source_.line(call); });
      if (is_cube_) {
        print_cube_op(scope_, op, body.offset_maps[index]);
        continue;
      }
      if (is_indexed(op)) source_.line("scalar_unit_waits_for<PIPE_MTE2>();");
      if (is_indexed(op) && computed_.contains(op.b.buffer)) source_.line("scalar_unit_waits_for<PIPE_V>();");
      if (!is_transfer(op.opcode)) computed_.insert(op.dst.buffer);
      if (is_transfer(op.opcode)) {
        print_transfer(scope_, op, body.offset_maps[index]);
        continue;
      }
      if (barriers.is_needed_before(op, scratch_bytes(scope_.program.machine.model(), op) > 0))
        source_.line("pipe_barrier(PIPE_V);");
      print_vector_op(scope_, op);
    }
    for (const std::string& call : flags.back()) source_.line(call);
  }

  Scope scope_;
  SourceText& source_;
  const Kernel& kernel_;
  const KernelLoops& loops_;
  bool is_cube_;
  Flags flags_;
  /// The buffers that the vector pipe has written in the bodies so far.
  std::set<int> computed_;
  BodyStore::Scratch scratch_;
  int64_t next_body_ = 0;
};

}  // namespace

int first_owner_of(const Program& program, int tensor) {
  tensor = program.storage_of(tensor);
  while (const std::optional<int> old = program.tensors[tensor].overwrites) tensor = program.storage_of(*old);
  return tensor;
}

std::vector<int> arguments_of(const Program& program, const Kernel& kernel) {
  std::set<int> storages;
  kernel.loops->for_each_class([&](const TileClass& tiles) {
    for (const MicroOp& op : tiles.code->ops) {
      if (op.tensor >= 0) storages.insert(first_owner_of(program, op.tensor));
    }
  });
  return {storages.begin(), storages.end()};
}

void print_kernel_body(SourceText& source, const Program& program, const Kernel& kernel,
                       const std::vector<std::string>& parameters) {
  KernelPrinter({source, program, kernel, parameters}).print();
}

}  // namespace tilelab::internal
