// Reducing across lanes is several times slower than adding lane to lane, and a column reduction pays for each row. So,
// as real kernels do, the upper half of the terms is added to the lower until one repeat is left of each row.
#include "lowering/chip/chip_pass.hpp"
#include "machine/cost.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

class Folder {
 public:
  Folder(TileDraft& draft, const MachineModel& machine) : draft_(draft), machine_(machine) {}

  void replace(MicroOp op) {
    const Opcode fold = opcode_row(op.opcode).fold;
    if (op.a.dtype != op.dst.dtype || !machine_.has_dtype(fold, op.a.dtype)) return draft_.append(op);
    for (int axis = 0; axis < op.a.rank(); ++axis) {
      while (op.a.shape[axis] > op.dst.shape[axis]) {
        const int64_t half = half_of(op.a, axis);
        if (info(op.opcode).form == Form::row_reduce && !is_worth_folding(op, half)) return draft_.append(op);
        const Shape shape = op.a.shape.with(axis, half);
        const View folded = shape == op.dst.shape ? op.dst : draft_.allocate(shape, op.a.dtype);
        const int64_t pairs = op.a.shape[axis] - half;
        draft_.append({.opcode = fold,
                       .dst = folded.slice(axis, 0, pairs),
                       .a = op.a.slice(axis, 0, pairs),
                       .b = op.a.slice(axis, half, pairs),
                       .source = op.source});
        if (pairs < half) {
          draft_.append({.opcode = Opcode::COPY,
                         .dst = folded.slice(axis, pairs, half - pairs),
                         .a = op.a.slice(axis, pairs, half - pairs),
                         .source = op.source});
        }
        op.a = folded;
      }
    }
    if (op.a != op.dst) draft_.append({.opcode = Opcode::COPY, .dst = op.dst, .a = op.a, .source = op.source});
  }

 private:
  int64_t lanes_of(DType dtype) const {
    return std::max<int64_t>(1, static_cast<int64_t>(machine_.repeat_bytes.value) / size_of(dtype));
  }

  /// Half the length of `axis`, rounded up so that the halves are in phase, and a row's halves are whole repeats.
  int64_t half_of(const View& terms, int axis) const {
    const int64_t extent = terms.shape[axis];
    const int64_t repeat = axis == terms.rank() - 1 ? lanes_of(terms.dtype) : extent;
    for (const int64_t step : {repeat, machine_.block() / size_of(terms.dtype)}) {
      if (step < extent && (axis == terms.rank() - 1 || extent > 2 * step)) return round_up(ceil_div(extent, 2), step);
    }
    return ceil_div(extent, 2);
  }

  bool is_worth_folding(const MicroOp& op, int64_t half) const {
    // Up to this many terms, gathering is quicker than spending a repeat on each row.
    constexpr int64_t few_terms = 4;
    const int64_t length = op.a.shape[op.a.rank() - 1];
    if (length <= few_terms || !machine_.has_dtype(op.opcode, op.a.dtype)) return true;
    const int64_t lanes = lanes_of(op.a.dtype);
    const int64_t rows = volume(op.dst.shape);
    const auto cycles = [&](Opcode opcode, int64_t columns) {
      const View terms = View::dense(0, op.a.dtype, {rows, round_up(columns, lanes)});
      const bool folds = opcode != op.opcode;
      return vector_cost(machine_, {.opcode = opcode,
                                    .dst = folds ? terms : terms.slice(1, 0, 1),
                                    .a = terms,
                                    .b = folds ? terms : View()})
          .cycles;
    };
    return length > lanes &&
           cycles(opcode_row(op.opcode).fold, half) + cycles(op.opcode, half) < cycles(op.opcode, length);
  }

  TileDraft& draft_;
  const MachineModel& machine_;
};

}  // namespace

void fold_reductions(TileDraft& draft, const MachineModel& machine) {
  const auto reduces = [](const MicroOp& op) { return is_reduction(info(op.opcode).form); };
  if (std::ranges::none_of(draft.code->ops, reduces)) return;
  Folder folder(draft, machine);
  draft.rewrite([&](const MicroOp& op, const OffsetMap& offset_map) {
    reduces(op) ? folder.replace(op) : draft.append(op, offset_map);
  });
}

}  // namespace tilelab::internal
