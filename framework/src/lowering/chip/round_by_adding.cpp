// Rounds floats to whole numbers with arithmetic alone, for a target whose casts between floats don't round.
#include <tilelab/scalar.hpp>

#include "lowering/chip/chip_pass.hpp"

namespace tilelab::internal {
namespace {

class RoundingWriter {
 public:
  RoundingWriter(TileDraft& draft, const MicroOp& op) : draft_(draft), op_(op) {}

  void write() {
    using enum Opcode;
    // From 2^23 on, every fp32 is whole. So adding it rounds a smaller size to the nearest, and a half to even.
    constexpr double all_whole = 0x1p23;
    const View x = op_.a.dtype == DType::fp32 ? op_.a : result_of({.opcode = CAST, .a = op_.a});
    const View size = result_of({.opcode = ABS, .a = x});
    const View small = with_number(ADD, with_number(ADD, size, all_whole), -all_whole);
    const View nearest = select(with_number(LESS, size, all_whole), small, size);
    const View negated = with_number(MUL, nearest, -1);
    View whole = select(with_number(LESS, x, 0), negated, nearest);
    if (op_.opcode != ROUND) {
      const View stepped = with_number(ADD, whole, op_.opcode == FLOOR ? -1 : 1);
      whole = select(result_of({.opcode = op_.opcode == FLOOR ? GREATER : LESS, .a = whole, .b = x}), stepped, whole);
    }
    const View signed_zero = with_number(MUL, x, 0);
    const View is_zero = with_number(EQUAL, whole, 0);
    const MicroOp last{.opcode = WHERE, .a = signed_zero, .b = whole, .c = is_zero};
    append(op_.dst.dtype == DType::fp32 ? last : MicroOp{.opcode = CAST, .a = result_of(last)}, op_.dst);
  }

 private:
  void append(MicroOp step, const View& dst) {
    step.dst = dst;
    step.source = op_.source;
    draft_.append(step);
  }

  View result_of(const MicroOp& step) {
    const bool compares = info(step.opcode).form == Form::compare;
    const View dst = draft_.allocate(op_.dst.shape, compares ? DType::boolean : DType::fp32);
    append(step, dst);
    return dst;
  }

  View with_number(Opcode opcode, const View& a, double number) {
    return result_of({.opcode = opcode, .a = a, .number = Scalar(number).bits(DType::fp32)});
  }

  View select(const View& condition, const View& if_true, const View& if_false) {
    return result_of({.opcode = Opcode::WHERE, .a = if_true, .b = if_false, .c = condition});
  }

  TileDraft& draft_;
  MicroOp op_;
};

}  // namespace

void round_by_adding(TileDraft& draft, const MachineModel& machine) {
  if (machine.target.casts_to_whole_floats) return;
  draft.rewrite([&](const MicroOp& op, const OffsetMap& offset_map) {
    const bool rounds = op.opcode == Opcode::FLOOR || op.opcode == Opcode::CEIL || op.opcode == Opcode::ROUND;
    rounds ? RoundingWriter(draft, op).write() : draft.append(op, offset_map);
  });
}

}  // namespace tilelab::internal
