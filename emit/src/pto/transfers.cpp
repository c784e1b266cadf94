// Prints a load or a store. Each burst is a row of the tile, and up to four axes of global memory run over the rows.
#include <fmt/format.h>

#include "machine/cost.hpp"
#include "pto/instructions.hpp"
#include "support/arithmetic.hpp"
#include "tensor/strided_copy.hpp"

namespace tilelab::internal {
namespace {

/// Innermost first, as the axes of a `LoopNest`, with strides in global memory and in the UB.
using TransferAxes = std::vector<LoopNest<2>::Loop>;

class TransferPrinter {
 public:
  TransferPrinter(const Scope& scope, const MicroOp& op, const OffsetMap& offset_map)
      : scope_(scope),
        op_(op),
        offset_map_(offset_map),
        view_(main_view(op_)),
        storage_(scope.program.tensors[op.tensor].type),
        local_(scope.address_of(view_)) {}

  void print() {
    if (is_indexed(op_)) open_loops_over_indices();
    storage_.has_strides() ? print_strided() : print_row_by_row();
    for (; loops_ > 0; --loops_) {
      if (is_ordered_ && loops_ == index_loops_)
        scope_.source.line("pipe_barrier(PIPE_MTE3);  // the last of equal indices wins");
      scope_.source.close();
    }
  }

 private:
  /// Opens loops over an indexed transfer's indices. Inside them, a plain transfer moves one index's box.
  void open_loops_over_indices() {
    const IndexedPart part(op_);
    Sum address = scope_.address_of(op_.b);
    for (int axis = 0; axis < part.indices.rank(); ++axis) {
      if (part.indices[axis] == 1) continue;
      const std::string turn = open_loop(part.indices[axis], view_.strides[axis]);
      address.add(op_.b.strides[axis] * size_of(op_.b.dtype), turn);
      if (part.axes[axis] >= 0) shifts_[part.axes[axis]] = turn;
    }
    if (loops_ == 0) scope_.source.open("");
    loops_ = std::max(loops_, 1);
    scope_.source.line(fmt::format("const int64_t index = ub_index<{}, {}>({});", element_type(op_.b.dtype),
                                   op_.box.shape[op_.axis], address.text()));
    shifts_[op_.axis] = "index";
    is_ordered_ = op_.opcode == Opcode::COPY_OUT && !op_.adds;
    index_loops_ = loops_;
    view_.shape = part.box.shape;
    view_.strides = part.strides;
    op_.box = part.box;
    op_.b = {};
  }

  /// Adds `factor` times how far the box has moved on that axis.
  void add_movement(Sum& sum, int axis, int64_t factor) const {
    if (!shifts_[axis].empty()) sum.add(factor, shifts_[axis]);
    scope_.add_movement(sum, offset_map_[axis], factor);
  }

  std::string open_loop(int64_t count, int64_t local_stride) {
    const std::string index = fmt::format("j{}", loops_++);
    scope_.source.open_loop(index, count);
    local_.add(local_stride * size_of(view_.dtype), index);
    // The product with a stride of global memory may pass 32 bits.
    return scope_.program.tensors[op_.tensor].type.bytes() > INT32_MAX ? fmt::format("int64_t({})", index) : index;
  }

  void print_strided() {
    const MachineModel& machine = scope_.program.machine.model();
    const LoopNest<2> nest(op_.box.shape, {storage_.strides(), view_.strides});
    TransferAxes axes(nest.loops.begin(), nest.loops.begin() + nest.depth);
    if (axes.empty() || axes[0].strides != LoopNest<2>::Offsets{1, 1}) axes.insert(axes.begin(), {1, {1, 1}});

    constexpr std::size_t most_axes = 5;
    const bool joins_rows = transfer_bursts(machine, storage_, op_, op_.box).in_a_row > 1;
    std::size_t inner = 1;
    for (int64_t rows = 1; joins_rows && inner < std::min(most_axes, axes.size()); rows *= axes[inner++].count) {
      const auto& [count, strides] = axes[inner];
      if (strides[1] != axes[1].strides[1] * rows || rows * count > machine.target.most_loaded_rows ||
          strides[0] > INT32_MAX)
        break;
    }
    Sum global;
    for (int axis = 0; axis < op_.box.rank(); ++axis) {
      global.add(op_.box.origin[axis] * storage_.strides()[axis]);
      add_movement(global, axis, storage_.strides()[axis]);
    }
    for (; axes.size() > inner; axes.pop_back())
      global.add(axes.back().strides[0], open_loop(axes.back().count, axes.back().strides[1]));
    print_instruction(axes, global);
  }

  /// In tile layout, an instruction takes the blocks that one row of the box crosses.
  void print_row_by_row() {
    const int columns = op_.box.rank() - 1;
    const int rows = columns - 1;
    Sum column(op_.box.origin[columns]);
    add_movement(column, columns, 1);
    Sum global;
    if (column.text() != "0") global.add(1, fmt::format("blocked_column({})", column.text()));
    Sum row;
    for (int axis = 0; axis < columns; ++axis) {
      Sum& sum = axis == rows ? row : global;
      const int64_t stride = axis == rows ? 1 : storage_.strides()[axis];
      sum.add(op_.box.origin[axis] * stride);
      add_movement(sum, axis, stride);
      if (op_.box.shape[axis] > 1) sum.add(stride, open_loop(op_.box.shape[axis], view_.strides[axis]));
    }
    const int64_t stored_width = scope_.program.tensors[op_.tensor].type.padded_shape()[columns];
    global.add(1, fmt::format("blocked_row<{}>({})", stored_width, row.text()));
    const int64_t blocks = ceil_div(op_.box.shape[columns], layout_block);
    print_instruction(
        {{op_.box.shape[columns] / blocks, {1, 1}}, {blocks, {layout_block * layout_block, layout_block}}}, global);
  }

  void print_instruction(TransferAxes axes, const Sum& global) const {
    int64_t rows = 1;
    for (const auto& axis : std::span(axes).subspan(1)) rows *= axis.count;
    if (rows == 1) axes.resize(1);
    std::string extents;
    for (auto axis = axes.rbegin(); axis + 1 != axes.rend(); ++axis)
      extents += fmt::format("Axis<{}, {}>, ", axis->count, axis->strides[0]);
    // The adding store takes no unsigned integers. Signed integers wrap to the same bits.
    const DType dtype = !op_.adds || is_float(view_.dtype) ? view_.dtype
                        : size_of(view_.dtype) == 1        ? DType::int8
                        : size_of(view_.dtype) == 2        ? DType::int16
                                                           : DType::int32;
    const std::string tile = ub_tile(dtype, rows, axes[0].count, rows == 1 ? 0 : axes[1].strides[1], local_);
    const std::string box = fmt::format("gm<{}, {}Axis<{}>>({}, {})", element_type(dtype), extents, axes[0].count,
                                        scope_.parameters[op_.tensor], global.text());
    op_.opcode == Opcode::COPY_IN ? scope_.source.call("TLOAD", {tile, box})
                                  : scope_.source.call(op_.adds ? "TSTORE_ADD" : "TSTORE", {box, tile});
  }

  const Scope& scope_;
  MicroOp op_;
  const OffsetMap& offset_map_;
  View& view_;
  Storage storage_;
  Sum local_;
  int loops_ = 0;
  /// For each axis, the variable that moves the box from one index to the next, or empty.
  std::array<std::string, max_rank> shifts_;
  int index_loops_ = 0;
  bool is_ordered_ = false;
};

}  // namespace

void print_transfer(const Scope& scope, const MicroOp& op, const OffsetMap& offset_map) {
  TransferPrinter(scope, op, offset_map).print();
}

}  // namespace tilelab::internal
