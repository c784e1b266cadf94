// A micro-op as one line of text.
#include <fmt/format.h>

#include "isa/opcodes.hpp"
#include "isa/operands.hpp"
#include "program/loop_tree.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace {

/// Faults describe micro-ops too, so an index may be out of range.
template <typename Named>
std::string name_at(const std::vector<Named>& list, int index) {
  return index >= 0 && index < std::ssize(list) ? internal::shortened(list[index].name) : fmt::format("#{}", index);
}

template <typename Buffer>
std::string view_text(const View& view, const std::vector<Buffer>& buffers) {
  std::string text = name_at(buffers, view.buffer);
  if (view.offset != 0) text += fmt::format("{:+}", view.offset);
  text += fmt::format(" {}{}", to_string(view.dtype), to_string(view.shape));
  if (!view.is_dense()) text += " strides " + to_string(view.strides);
  return text;
}

std::string matrix_text(const MicroOp& op) {
  std::string text = fmt::format("matrix {}x{}", op.matrix.rows, op.matrix.columns);
  if (op.opcode == Opcode::MMAD) text += fmt::format("x{}{}", op.matrix.depth, op.hf32 ? " in HF32" : "");
  if (op.opcode != Opcode::IMG2COL) return text;
  text += fmt::format(" from column {}", op.patches.first_column);
  for (const auto& [name, pair] : internal::patch_fields)
    text += fmt::format(", {} [{}, {}]", name, (op.patches.*pair)[0], (op.patches.*pair)[1]);
  return text;
}

/// Such as "i2", "224+i3" or "63-i1/2".
std::string start_text(int64_t origin, const internal::AxisOffset& offset) {
  std::string text = origin == 0 ? "" : std::to_string(origin);
  if (offset.scale < 0 || origin != 0) text += offset.scale < 0 ? '-' : '+';
  if (std::abs(offset.scale) != 1) text += fmt::format("{}*", std::abs(offset.scale));
  text += offset.entry == internal::part_entry ? "part" : fmt::format("i{}", offset.entry);
  return offset.divisor == 1 ? text : fmt::format("{}/{}", text, offset.divisor);
}

template <typename Buffer>
std::string op_text(const MicroOp& op, const std::string& box, const std::vector<Buffer>& buffers,
                    const Program& program) {
  const Form form = info(op.opcode).form;
  const auto global = [&] { return name_at(program.tensors, op.tensor) + box; };
  std::vector<std::string> sources;
  if (form == Form::load) sources.push_back(global());
  internal::for_each_source(op, [&](const View& view) { sources.push_back(view_text(view, buffers)); });
  if (form == Form::pad && !sources.empty()) sources.back() += " at " + to_string(op.at);
  if (internal::is_indexed(op)) sources.back() = fmt::format("on axis {} at {}", op.axis, sources.back());
  if (op.matrix.exists()) sources.push_back(matrix_text(op));
  if (op.relu) sources.emplace_back("with ReLU");
  if (op.narrows) sources.push_back(fmt::format("as {}", to_string(*op.narrows)));
  if (op.adds) sources.emplace_back("adding");
  if (op.saturate) sources.emplace_back("saturating");
  if (op.number) {
    sources.push_back((internal::only_moves(form) ? "fill " : "") +
                      internal::element_text(op.number.value_or(0), number_dtype(op)));
  }
  return fmt::format("{} {} <- {}", to_string(op.opcode), form == Form::store ? global() : view_text(op.dst, buffers),
                     internal::joined(sources));
}

}  // namespace

std::string describe(const MicroOp& op, const Kernel& kernel, const Program& program) {
  return op_text(op, to_string(op.box), kernel.ub, program);
}

std::string internal::describe_in_loops(const TileClass& tiles, int op, const Kernel& kernel, const Program& program) {
  const Box& box = tiles.code->ops[op].box;
  std::vector<std::string> slices;
  for (int axis = 0; axis < box.rank(); ++axis) {
    const AxisOffset& offset = tiles.code->offset_maps[op][axis];
    slices.push_back(tiles.reach[offset.entry] == 0
                         ? fmt::format("{}:{}", box.origin[axis], box.end(axis))
                         : fmt::format("{}:+{}", start_text(box.origin[axis], offset), box.shape[axis]));
  }
  return op_text(tiles.code->ops[op], fmt::format("[{}]", fmt::join(slices, ", ")), kernel.loops->placements, program);
}

}  // namespace tilelab
