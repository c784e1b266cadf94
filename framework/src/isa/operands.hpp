// The one list of a micro-op's UB operands, and the ways to visit them.
#pragma once

#include <array>
#include <tilelab/micro_op.hpp>

namespace tilelab::internal {

struct OperandField {
  /// As program files spell it.
  const char* name;
  View MicroOp::*view;
};

inline constexpr auto operand_fields = std::to_array<OperandField>({
    {"dst", &MicroOp::dst},
    {"a", &MicroOp::a},
    {"b", &MicroOp::b},
    {"c", &MicroOp::c},
});

/// The operands that are read.
inline constexpr auto source_fields = std::span(operand_fields).subspan<1>();

struct PatchField {
  const char* name;
  Patches::Pair Patches::*pair;
};

inline constexpr auto patch_fields = std::to_array<PatchField>({
    {"window", &Patches::window},
    {"strides", &Patches::strides},
    {"dilations", &Patches::dilations},
    {"before", &Patches::before},
    {"after", &Patches::after},
});

/// Visits the views that `op` reads.
template <typename Op, typename Visit>
void for_each_source(Op& op, const Visit& visit) {
  for (const OperandField& field : source_fields) {
    if ((op.*field.view).exists()) visit(op.*field.view);
  }
}

/// Visits the views that `op` reads, then the one that it writes.
template <typename Op, typename Visit>
void for_each_view(Op& op, const Visit& visit) {
  for_each_source(op, visit);
  if (op.dst.exists()) visit(op.dst);
}

inline bool is_one_element(const View& view) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != 0) return false;
  }
  return true;
}

/// Whether each element of the two views has the same bytes, given that they are in one buffer.
inline bool is_same_place(const View& left, const View& right) {
  if (left.shape != right.shape || left.offset != right.offset || size_of(left.dtype) != size_of(right.dtype))
    return false;
  for (int axis = 0; axis < left.rank(); ++axis) {
    if (left.shape[axis] > 1 && left.strides[axis] != right.strides[axis]) return false;
  }
  return true;
}

/// The view that a micro-op writes or, for a store, reads.
template <typename Op>
auto& main_view(Op& op) {
  return op.dst.exists() ? op.dst : op.a;
}

/// Whether the micro-op does what only a cube core's pipes can.
inline bool is_cube_op(const MicroOp& op) { return op.matrix.exists() || op.narrows || op.relu; }

/// The dtype of a transfer's elements in global memory, and how many elements the transfer moves.
inline DType global_dtype(const MicroOp& op) { return op.narrows.value_or(main_view(op).dtype); }
inline int64_t moved_elements(const MicroOp& op) {
  return volume(op.matrix.exists() ? op.box.shape : main_view(op).shape);
}

/// Whether the micro-op is a transfer that follows indices.
inline bool is_indexed(const MicroOp& op) { return op.tensor >= 0 && op.b.exists(); }

/// What an indexed transfer moves for each index, and where.
struct IndexedPart {
  /// The operands' shape, with 1 on the axes along which the index doesn't change.
  Shape indices;
  /// The box that the first index moves if that index is 0, and the box's strides in the UB.
  Box box;
  Dims strides;
  /// By axis of the operands, the axis of the tensor that it runs along, or -1.
  Dims axes;

  explicit IndexedPart(const MicroOp& op);
};

}  // namespace tilelab::internal
