// Checks each class of tiles once, burst by burst.
#include "analysis/chip_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/cube_rules.hpp"
#include "analysis/written_bytes.hpp"
#include "isa/operands.hpp"
#include "machine/cost.hpp"
#include "machine/planes.hpp"
#include "program/loop_tree.hpp"
#include "program/routes.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "tensor/dtypes.hpp"
#include "tensor/storage.hpp"
#include "tensor/strided_copy.hpp"

namespace tilelab::internal {
namespace {

/// Bytes of a UB buffer.
struct Span {
  int64_t from;
  int64_t to;
};

/// Where each burst of a transfer lies in its buffer.
template <typename Visit>
void for_each_burst(const Storage& storage, const MicroOp& op, const Visit& visit) {
  const View& view = main_view(op);
  const int size = size_of(view.dtype);
  const auto visit_box = [&](const Box& box, const View& local) {
    storage.for_each_piece(box, [&](Box piece) {
      for (int axis = 0; axis < piece.rank(); ++axis) piece.origin[axis] -= box.origin[axis];
      const LoopNest<2> nest(piece.shape, {storage.strides(), local.strides});
      const bool has_runs = nest.loops[0].strides == LoopNest<2>::Offsets{1, 1};
      const int64_t start = local.offset_of(piece.origin);
      nest.for_each_outer(has_runs ? 1 : 0, [&](const auto& offsets) {
        visit(Span{(start + offsets[1]) * size, (start + offsets[1] + (has_runs ? nest.loops[0].count : 1)) * size});
      });
    });
  };
  if (!is_indexed(op)) return visit_box(op.box, view);
  const IndexedPart part(op);
  for_each_index(part.indices, [&](const Dims& place) {
    visit_box(part.box, {view.buffer, view.dtype, view.offset_of(place), part.box.shape, part.strides});
  });
}

/// The same elements with the shortest stride last, so that they are visited in long runs.
View in_storage_order(View view) {
  Dims axes = view.shape;
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] < 0) view = view.reversed(axis);
    if (view.strides[axis] == 0) view.shape[axis] = 1;
    axes[axis] = axis;
  }
  std::sort(&axes[0], &axes[0] + view.rank(), [&](int64_t left, int64_t right) {
    return view.strides[static_cast<int>(left)] > view.strides[static_cast<int>(right)];
  });
  return view.permuted(axes);
}

class RuleChecker {
 public:
  RuleChecker(const Program& program, int kernel)
      : program_(program),
        kernel_(program.kernels[kernel]),
        machine_(program.machine.model()),
        block_(machine_.block()),
        usable_ub_(machine_.usable_ub(kernel_.unit())),
        place_(fmt::format("kernel {}{}", kernel,
                           kernel_.ops.empty() ? "" : " (" + shortened(kernel_.ops.back()) + ")")) {}

  std::vector<std::string> run() {
    if (kernel_.ub_bytes() > usable_ub_) {
      add("UB", fmt::format("its buffers take {} bytes of UB, but a kernel may use {}: the compiler reserves the rest. "
                            "Use a smaller tile or fewer buffers",
                            grouped(kernel_.ub_bytes()), grouped(usable_ub_)));
    }
    kernel_.loops->for_each_class([&](const TileClass& tiles) {
      for (int op = tiles.first_op; op < tiles.end_op; ++op) {
        line_ = tiles.code->line_of(op);
        check(tiles.code->ops[op], tiles.core);
      }
    });
    check_room_for_offsets();
    std::vector<std::string> sentences;
    for (auto& entry : found_) sentences.push_back(std::move(entry.second));
    return sentences;
  }

 private:
  /// The first breach of each rule stands for the others.
  void add(const std::string& rule, const std::string& sentence) {
    found_.try_emplace(rule,
                       fmt::format("{}{}: {}.", place_, line_ > 0 ? fmt::format(", line {}", line_) : "", sentence));
  }

  const UbBuffer& buffer_of(const View& view) const { return kernel_.ub[kernel_.loops->in_slot(view.buffer, 0)]; }

  /// Returns whether the micro-op reaches a cube core's memories, where the UB's rules don't hold.
  bool check_fractals(const MicroOp& op) {
    bool is_on_cube = false;
    for_each_view(op, [&](const View& view) {
      named_.insert(view.buffer);
      if (!is_cube_memory(buffer_of(view).memory)) return;
      is_on_cube = true;
      if (const std::string rule = fractal_violation(op, view, buffer_of(view)); !rule.empty())
        add(buffer_of(view).memory, rule);
    });
    return is_on_cube;
  }

  void check(const MicroOp& op, int core) {
    if (check_fractals(op)) return;
    for_each_source(op, [&](const View& view) {
      if (moves_gaps(machine_, op)) return;
      const auto intact = intact_.find({core, view.buffer});
      if (intact == intact_.end() || intact->second.covers(0, in_storage_order(view))) return;
      add("spoiled", fmt::format("{} reads bytes of {} that a load overwrote, since a load writes whole {}-byte "
                                 "blocks. Load into a buffer of its own, and copy from there",
                                 to_string(op.opcode), quote(buffer_of(view).name), block_));
    });
    if (op.opcode == Opcode::COPY_IN) check_load(op, core);
    if (op.opcode == Opcode::COPY_OUT) check_store(op);
    if (op.adds && size_of(op.a.dtype) > 4)
      add("adds", fmt::format("the chip has no store that adds in {}. Cast to int32 first", to_string(op.a.dtype)));
    if (is_estimate(op.opcode)) {
      add("estimate", fmt::format("the chip's {} is good to only 3e-3, so its results would differ. Use DIV and SQRT",
                                  to_string(op.opcode)));
    }
    if (!is_transfer(pipe_of(op, kernel_, program_.machine))) check_gathers(op);
    if (op.opcode == Opcode::CAST) check_cast(op.a.dtype, op.dst.dtype, op.saturate);
    if (op.a.exists() && !machine_.has_dtype(op.opcode, op.a.dtype)) refuse_dtype(op.opcode, op.a.dtype);
    if (const auto intact = intact_.find({core, op.dst.buffer}); intact != intact_.end())
      intact->second.mark(0, in_storage_order(op.dst));
  }

  void check_gathers(const MicroOp& op) {
    table_bytes_ = std::max(table_bytes_, scratch_bytes(machine_, op));
    if (machine_.target.needs_planes && !planes_of(machine_, op)) {
      add("planes", fmt::format("{} has no {} with these operands. Give each at least two axes, and rows on blocks",
                                machine_.target.name, to_string(op.opcode)));
    }
    if (machine_.target.needs_planes || !gathers_of(machine_, op).of_bytes) return;
    add("bytes", fmt::format("a {} gathers bytes, as its operands are out of phase, but the chip gathers only elements "
                             "of 16 and 32 bits. Cast them to fp16 first",
                             to_string(op.opcode)));
  }

  /// The offsets of a gather lie in a part of the UB that no micro-op names.
  void check_room_for_offsets() {
    std::set<int> used;
    for (const int buffer : named_) {
      for (int slot = 0; slot < kernel_.loops->slots; ++slot) used.insert(kernel_.loops->in_slot(buffer, slot));
    }
    int64_t room = usable_ub_;
    for (const int buffer : used) room -= kernel_.ub[buffer].memory.empty() ? kernel_.ub[buffer].bytes : 0;
    if (table_bytes_ <= std::max<int64_t>(0, room)) return;
    line_ = 0;
    add("UB", fmt::format("a gather needs {} bytes of UB for its offsets, but the buffers leave {}. Use a smaller "
                          "tile or fewer buffers",
                          grouped(table_bytes_), grouped(std::max<int64_t>(0, room))));
  }

  void check_load(const MicroOp& op, int core) {
    bursts_.clear();
    for_each_burst(Storage(program_.tensors[op.tensor].type), op, [&](Span burst) { bursts_.push_back(burst); });
    if (!std::ranges::is_sorted(bursts_, {}, &Span::from)) std::ranges::sort(bursts_, {}, &Span::from);
    int64_t taken = 0;
    WrittenBytes* intact = nullptr;
    for (const auto [from, to] : bursts_) {
      if (from < taken && !found_.contains("shared")) {
        add("shared", fmt::format("two bursts of a COPY_IN of {} share a block of the UB, but a load writes whole "
                                  "blocks. Start each burst of {} on a {}-byte block of its own",
                                  quote(program_.tensors[op.tensor].name), counted(to - from, "byte"), block_));
      }
      if (from % block_ != 0 && !machine_.target.loads_anywhere)
        add("inside", fmt::format("{} has no load that lands inside a block. Load onto one", machine_.target.name));
      taken = round_up(to, block_);
      if (from % block_ == 0 && to == taken) continue;
      if (intact == nullptr)
        intact =
            &intact_.try_emplace({core, op.dst.buffer}, round_up(buffer_of(op.dst).bytes, block_), true).first->second;
      intact->unmark(from / block_ * block_, from);
      intact->unmark(to, taken);
    }
  }

  void check_store(const MicroOp& op) {
    if (found_.contains("store")) return;
    const int64_t base = buffer_of(op.a).offset;
    // A store that repeats an element has a burst for each copy, and can be of any size.
    if (volume(op.a.shape) > buffer_of(op.a).bytes / size_of(op.a.dtype) ||
        (is_one_element(op.a) && volume(op.a.shape) > 1)) {
      return add("store", fmt::format("a COPY_OUT to {} repeats elements of the UB, but the chip stores bursts that "
                                      "lie side by side. Fill a buffer of the box's size, and store that",
                                      quote(program_.tensors[op.tensor].name)));
    }
    for_each_burst(Storage(program_.tensors[op.tensor].type), op, [&](Span burst) {
      if ((base + burst.from) % block_ == 0 || found_.contains("store")) return;
      add("store",
          fmt::format("a burst of a COPY_OUT to {} starts {} into a block of the UB, but a store's bursts must start "
                      "on {}-byte blocks. Give rows of {} a pitch of {}",
                      quote(program_.tensors[op.tensor].name), counted((base + burst.from) % block_, "byte"), block_,
                      counted(burst.to - burst.from, "byte"), round_up(burst.to - burst.from, block_)));
    });
  }

  static std::string names_of(const DTypeSet& dtypes) {
    std::vector<std::string_view> names;
    for (const DType dtype : all_dtypes) {
      if (dtypes[index_of(dtype)]) names.push_back(to_string(dtype));
    }
    return names.empty() ? "nothing" : fmt::format("{}", fmt::join(names, ", "));
  }

  void refuse_dtype(Opcode opcode, DType dtype) {
    add(fmt::format("dtype {} {}", to_string(opcode), to_string(dtype)),
        fmt::format("the chip has no {} in {}. Cast to one of {} first", to_string(opcode), to_string(dtype),
                    names_of(*machine_.dtypes[index_of(opcode)])));
  }

  void check_cast(DType from, DType to, bool saturate) {
    const auto rule = [&] { return fmt::format("cast {} {}", to_string(from), to_string(to)); };
    if (!machine_.has_cast(from, to)) {
      add(rule(), fmt::format("the chip has no cast from {0} to {1} that gives these values. It casts {0} to {2}",
                              to_string(from), to_string(to), names_of(machine_.casts[index_of(from)])));
    } else if (!saturate && !is_float(from) && !is_float(to) &&
               (lowest(to) > lowest(from) || highest(to) < highest(from))) {
      add(rule(), fmt::format("the chip's cast from {} to {} saturates, and this one wraps. Use a saturating cast, or "
                              "keep the wider dtype",
                              to_string(from), to_string(to)));
    }
  }

  const Program& program_;
  const Kernel& kernel_;
  const MachineModel& machine_;
  int64_t block_;
  int64_t usable_ub_;
  std::string place_;
  int64_t line_ = 0;
  std::map<std::string, std::string> found_;
  /// By core and buffer, the bytes that no load has spoiled. A buffer without an entry is all intact.
  std::map<std::pair<int, int>, WrittenBytes> intact_;
  std::vector<Span> bursts_;
  std::set<int> named_;
  int64_t table_bytes_ = 0;
};

}  // namespace

std::vector<std::string> chip_violations(const Program& program, int kernel) {
  return RuleChecker(program, kernel).run();
}

}  // namespace tilelab::internal
