// The chip can't gather bytes. So a buffer of bytes that a gather reads or writes gets a twin in fp16, with the same
// offsets, in which all its moves are done. To reverse a row of int8:
//
//   before                      after
//   COPY_IN p                   COPY_IN p
//                               CAST    p' <- p
//   COPY    q <- p reversed     COPY    q' <- p' reversed
//                               CAST    q <- q'
//   COPY_OUT  <- q              COPY_OUT  <- q
#include <tilelab/scalar.hpp>
#include <utility>

#include "lowering/chip/chip_pass.hpp"
#include "machine/cost.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

bool moves_bytes(const MicroOp& op) { return only_moves(info(op.opcode).form) && size_of(op.dst.dtype) == 1; }

/// A new buffer whose elements are in phase with those of `model`, unless that has uneven rows.
View allocate_like(TileDraft& draft, const View& model, DType dtype, const MachineModel& machine) {
  const int64_t length = model.is_dense() ? volume(model.shape) : model.shape[model.rank() - 1];
  const int64_t phase = model.offset % (machine.block() / size_of(model.dtype));
  const Rows rows = model.is_dense() ? Rows{length, length, phase} : Rows::on_blocks(length, phase, dtype, machine);
  const View view = draft.allocate(model.shape, dtype);
  draft.allocations[view.buffer].bytes = rows.bytes(model.shape, dtype);
  return rows.place(view).value();
}

/// Leaves the gathering of bytes to copies, so that arithmetic finds its operands in phase.
void copy_gathered_bytes(TileDraft& draft, MicroOp op, const MachineModel& machine) {
  const auto copy = [&](const View& dst, const View& source) {
    draft.append({.opcode = Opcode::COPY, .dst = dst, .a = source, .source = op.source});
  };
  const View result = op.dst;
  if (gathers_of(machine, {.opcode = Opcode::VEC_DUP, .dst = result}).table_bytes > 0)
    op.dst = draft.allocate(result.shape, result.dtype);
  const Gathers gathers = gathers_of(machine, op);
  for (std::size_t index = 0; index < source_fields.size(); ++index) {
    View& source = op.*source_fields[index].view;
    if (!gathers.sources[index] || size_of(source.dtype) > 1) continue;
    const View in_phase = allocate_like(draft, op.dst, source.dtype, machine);
    copy(in_phase, source);
    source = in_phase;
  }
  draft.append(op);
  if (op.dst != result) copy(result, op.dst);
}

class Twins {
 public:
  Twins(TileDraft& draft, const MachineModel& machine) : draft_(draft), twins_(draft.allocations.size(), -1) {
    // A move has both of its operands in twins, or neither.
    for (std::size_t before = 0; std::exchange(before, draft.allocations.size()) < draft.allocations.size();) {
      for (const MicroOp& op : draft.code->ops) {
        if (moves_bytes(op) && (has_twin(op.dst) || has_twin(op.a) || gathers_of(machine, op).of_bytes))
          for_each_view(op, [&](const View& view) { add_twin(view.buffer); });
      }
    }
  }

  void replace(MicroOp op, const OffsetMap& offset_map) {
    if (moves_bytes(op) && has_twin(op.dst)) {
      for_each_view(op, [&](View& view) { view = twin_of(view); });
      if (op.number) op.number = Scalar(*op.number).bits(DType::fp16);
      return draft_.append(op);
    }
    for_each_source(op, [&](const View& view) {
      if (has_twin(view)) cast(as_bytes(view), twin_of(as_bytes(view)), op.source);
    });
    draft_.append(op, offset_map);
    if (has_twin(op.dst)) cast(twin_of(op.dst), as_bytes(op.dst), op.source);
  }

 private:
  bool has_twin(const View& view) const { return view.exists() && twins_[view.buffer] >= 0; }

  void add_twin(int buffer) {
    if (twins_[buffer] < 0) twins_[buffer] = draft_.allocate({draft_.allocations[buffer].bytes}, DType::fp16).buffer;
  }

  View twin_of(const View& view) const {
    return {twins_[view.buffer], DType::fp16, view.offset, view.shape, view.strides};
  }

  /// The view without broadcasts, as uint8: fp16 holds every uint8 value, whatever the bits mean.
  static View as_bytes(View view) {
    view.dtype = DType::uint8;
    for (int axis = 0; axis < view.rank(); ++axis) view.shape[axis] = view.strides[axis] == 0 ? 1 : view.shape[axis];
    return view;
  }

  void cast(const View& dst, const View& source, int stage) const {
    draft_.append({.opcode = Opcode::CAST, .dst = dst, .a = source, .source = stage});
  }

  TileDraft& draft_;
  /// By buffer, its twin, or -1.
  std::vector<int> twins_;
};

}  // namespace

bool widen_gathered_bytes(TileDraft& draft, const MachineModel& machine) {
  const auto gathers_bytes = [&](const MicroOp& op) {
    bool has_bytes = false;
    for_each_view(op, [&](const View& view) { has_bytes = has_bytes || size_of(view.dtype) == 1; });
    return has_bytes && gathers_of(machine, op).of_bytes;
  };
  // A twin lasts for one tile. Only arithmetic that the chip lacks anyway keeps bytes for longer.
  const auto keeps_bytes = [](const Allocation& buffer) {
    return buffer.role == BufferRole::accumulator && size_of(buffer.dtype) == 1;
  };
  if (std::ranges::none_of(draft.code->ops, gathers_bytes) || std::ranges::any_of(draft.allocations, keeps_bytes))
    return false;
  draft.rewrite([&](const MicroOp& op, const OffsetMap& offset_map) {
    const bool computes = is_elementwise(info(op.opcode).form) && gathers_bytes(op);
    computes ? copy_gathered_bytes(draft, op, machine) : draft.append(op, offset_map);
  });
  Twins twins(draft, machine);
  draft.rewrite([&](const MicroOp& op, const OffsetMap& offset_map) { twins.replace(op, offset_map); });
  return true;
}

}  // namespace tilelab::internal
