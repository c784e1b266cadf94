// The layouts and alignments that a cube core's pipes need.
#include "analysis/cube_rules.hpp"

#include <fmt/core.h>

#include "machine/machine_model.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// Whether the view has whole fractals that each lie row by row, and follow each other along `axis`.
bool has_fractals(const View& view, int64_t columns, int axis) {
  return view.rank() == 4 && view.shape[1] == fractal_rows && view.shape[3] == columns && view.strides[1] == columns &&
         view.strides[3] == 1 && (view.shape[axis] == 1 || view.strides[axis] == fractal_rows * columns);
}

/// The name of the layout that the view should have and lacks.
std::string_view missing_layout(const MicroOp& op, const View& view, std::string_view memory) {
  using enum CoreMemory;
  const int64_t columns = fractal_columns(view.dtype);
  const View turned = view.rank() == 4 ? view.permuted({2, 3, 0, 1}) : view;
  if (memory == name_of(l0a)) return has_fractals(view, columns, 2) ? "" : "ZZ";
  if (memory == name_of(l0b)) return has_fractals(turned, columns, 0) ? "" : "ZN";
  if (memory == name_of(l0c)) return !op.matrix.exists() || has_fractals(view, fractal_rows, 0) ? "" : "NZ";
  const bool is_matrix_in_l1 =
      memory == name_of(l1) && op.matrix.exists() && op.opcode != Opcode::IMG2COL && op.matrix.rows > 1;
  return !is_matrix_in_l1 || has_fractals(view, columns, 0) || has_fractals(turned, columns, 0) ? "" : "NZ";
}

}  // namespace

std::string fractal_violation(const MicroOp& op, const View& view, const UbBuffer& buffer) {
  using enum CoreMemory;
  if (buffer.memory == name_of(workspace)) return {};
  if (const std::string_view layout = missing_layout(op, view, buffer.memory); !layout.empty()) {
    return fmt::format("{} needs the fractals of {} in the layout {}, as it lies in {}. docs/cube.md gives its strides",
                       to_string(op.opcode), quote(buffer.name), layout, buffer.memory);
  }
  const bool holds_operands = buffer.memory == name_of(l0a) || buffer.memory == name_of(l0b);
  const int64_t alignment = holds_operands ? 512 : buffer.memory == name_of(l0c) ? 64 : 32;
  if ((buffer.offset + view.offset * size_of(view.dtype)) % alignment == 0) return {};
  return fmt::format("an operand of {} starts inside a {}-byte unit of {}. Move {} onto one", to_string(op.opcode),
                     alignment, buffer.memory, quote(buffer.name));
}

}  // namespace tilelab::internal
