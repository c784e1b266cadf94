// Finds the instruction, and the loops around it, that run a vector micro-op.
#include "machine/planes.hpp"

#include "isa/operands.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

bool is_on_block(const MachineModel& machine, const View& view, int64_t elements) {
  return elements * size_of(view.dtype) % machine.block() == 0;
}

class PlaneFinder {
 public:
  PlaneFinder(const MachineModel& machine, const MicroOp& op)
      : machine_(machine),
        op_(op),
        shape_(is_reduction(info(op.opcode).form) ? op.a.shape : op.dst.shape),
        rows_(shape_.rank() - 2),
        columns_(shape_.rank() - 1),
        size_(size_of(op.dst.dtype)) {}

  std::optional<Planes> find() const {
    const Form form = info(op_.opcode).form;
    if (form == Form::iota) return by_scalar();
    if (form == Form::fill || form == Form::copy) return of_move().value_or(by_scalar());
    if (form == Form::gather) return of_gather();
    if (form == Form::row_reduce) return of_reduction();
    return is_elementwise(form) ? of_elementwise(form) : std::nullopt;
  }

 private:
  bool is_plane(const View& view) const { return !view.exists() || has_rows_on_blocks(machine_, view); }

  /// Whether one instruction reaches all rows of the view.
  bool has_pitch(const View& view) const {
    if (!view.exists() || view.shape[rows_] == 1) return true;
    const int64_t pitch = view.strides[rows_];
    return pitch >= view.shape[columns_] &&
           pitch * size_of(view.dtype) <= machine_.target.most_pitch_blocks * machine_.block();
  }

  bool repeats_along(const View& view, int axis) const { return view.shape[axis] == 1 || view.strides[axis] == 0; }

  View turned(const View& view) const {
    Dims axes;
    for (int axis = 0; axis < view.rank(); ++axis) axes.push_back(axis);
    return view.permuted(axes.with(rows_, columns_).with(columns_, rows_));
  }

  bool is_column(const View& view) const {
    return repeats_along(view, columns_) && is_plane(turned(view.slice(columns_, 0, 1)));
  }

  Planes looped(Reading reading, bool joins_rows) const {
    Planes planes{reading, joins_rows ? rows_ : columns_};
    for (int axis = 0; axis < planes.looped_axes; ++axis) planes.instructions *= shape_[axis];
    return planes;
  }

  Planes by_scalar() const { return {Reading::scalar, shape_.rank()}; }

  std::optional<Planes> of_move() const {
    const View& source = op_.a;
    if (size_ > 4 || !is_plane(op_.dst)) return std::nullopt;
    if (const std::optional<Planes> planes = of_pick()) return planes;
    if (!is_plane(source) && !repeats_along(source, columns_)) return of_transposition();
    // Bytes move in pairs.
    if (size_ == 1 && (shape_[columns_] % 2 != 0 || !is_plane(source))) return std::nullopt;
    const bool joins = has_pitch(op_.dst);
    if (!is_plane(source)) return looped(Reading::element, joins && repeats_along(source, rows_));
    // The instruction that repeats a row writes whole blocks.
    if (joins && !has_pitch(source) && source.strides[rows_] == 0 && is_on_block(machine_, source, shape_[columns_]))
      return looped(Reading::one_row, true);
    return looped(Reading::rows, joins && has_pitch(source));
  }

  /// The pattern starts on a block, and the instruction writes whole blocks without gaps.
  std::optional<Planes> of_pick() const {
    if (!op_.a.exists() || !is_on_block(machine_, op_.dst, shape_[columns_])) return std::nullopt;
    const int64_t step = op_.a.strides[columns_];
    if (!has_pick_pattern(step, op_.a.dtype)) return std::nullopt;
    View rows = op_.a;
    rows.offset -= rows.offset % step;
    rows.shape[columns_] *= step;
    rows.strides[columns_] = 1;
    if (!is_plane(rows)) return std::nullopt;
    return looped(Reading::picked,
                  has_pitch(rows) && (shape_[rows_] == 1 || op_.dst.strides[rows_] == shape_[columns_]));
  }

  std::optional<Planes> of_transposition() const {
    const View source = turned(op_.a);
    const int64_t side = transpose_side(source.dtype);
    if (!is_plane(source) || !has_pitch(source) || !has_pitch(op_.dst) || op_.dst.strides[rows_] % side != 0)
      return std::nullopt;
    Planes planes = looped(Reading::transposed, true);
    planes.scratch_bytes = round_up(shape_[rows_], side) * round_up(shape_[columns_], side) * size_;
    return planes;
  }

  std::optional<Planes> of_gather() const {
    if ((size_ != 2 && size_ != 4) || !is_plane(op_.dst) || !is_plane(op_.a) || !is_plane(op_.b)) return std::nullopt;
    Planes planes = looped(Reading::rows, false);
    // The indices are scaled to bytes first, in `dst` itself if they fit there.
    if (size_ == 2) planes.scratch_bytes = round_up(shape_[columns_] * 4, machine_.block());
    return planes;
  }

  std::optional<Planes> of_reduction() const {
    const bool joins = has_pitch(op_.a) && (is_column(op_.dst) || has_pitch(op_.dst));
    if (!is_plane(op_.a) || !(is_plane(op_.dst) || (joins && is_column(op_.dst)))) return std::nullopt;
    Planes planes = looped(Reading::rows, joins);
    const auto repeat = static_cast<int64_t>(machine_.repeat_bytes.value);
    // A row of more than one repeat is first folded in halves.
    if (const int64_t row_bytes = shape_[columns_] * size_; row_bytes > repeat)
      planes.scratch_bytes = (joins ? shape_[rows_] : 1) * round_up(row_bytes / 2, repeat);
    return planes;
  }

  std::optional<Planes> of_elementwise(Form form) const {
    const View& b = op_.b;
    if (!is_plane(op_.dst) || !is_plane(op_.a) || !is_plane(op_.c) || (op_.number && !takes_number(op_)))
      return std::nullopt;
    bool joins = has_pitch(op_.dst) && has_pitch(op_.a) && has_pitch(op_.c);
    // A row of the mask takes a bit for each element of the source's pitch.
    if (form == Form::compare && shape_[rows_] > 1) joins = joins && op_.a.strides[rows_] <= 8 * op_.dst.strides[rows_];
    if (form == Form::select && shape_[rows_] > 1)
      joins = joins && op_.a.strides[rows_] == op_.dst.strides[rows_] && b.strides[rows_] == op_.dst.strides[rows_];
    if (is_plane(b) && has_pitch(b)) return looped(Reading::rows, joins);

    const bool expands = joins && form == Form::binary && takes_number(op_) && is_float(b.dtype);
    if (is_plane(b)) return expands && b.strides[rows_] == 0 ? looped(Reading::one_row, true) : looped({}, false);
    if (!repeats_along(b, columns_) || !takes_number(op_)) return std::nullopt;
    if (repeats_along(b, rows_)) return looped(Reading::element, joins);
    return expands && is_column(b) ? looped(Reading::column, true) : looped(Reading::element, false);
  }

  const MachineModel& machine_;
  const MicroOp& op_;
  const Shape& shape_;
  int rows_;
  int columns_;
  int size_;
};

}  // namespace

bool has_even_rows(const MachineModel& machine, const View& view) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    const int64_t stride = view.strides[axis];
    if (view.shape[axis] > 1 && (axis == view.rank() - 1 ? stride != 1 : !is_on_block(machine, view, stride)))
      return false;
  }
  return true;
}

bool has_rows_on_blocks(const MachineModel& machine, const View& view) {
  return is_on_block(machine, view, view.offset) && has_even_rows(machine, view);
}

bool takes_number(const MicroOp& op) {
  const bool tests_equality = op.opcode == Opcode::EQUAL || op.opcode == Opcode::NOT_EQUAL;
  return op.opcode != Opcode::DIV && op.opcode != Opcode::WHERE && !(tests_equality && is_float(op.a.dtype));
}

std::optional<Planes> planes_of(const MachineModel& machine, const MicroOp& op) {
  return op.dst.rank() < 2 ? std::nullopt : PlaneFinder(machine, op).find();
}

}  // namespace tilelab::internal
