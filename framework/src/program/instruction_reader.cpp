// Reads one micro-op line of a program file.
#include "program/instruction_reader.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "isa/opcodes.hpp"
#include "isa/operands.hpp"
#include "machine/machine_model.hpp"
#include "program/program_format.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

/// The line's own `shape` and `dtype` stand in for those that an operand leaves out.
View read_operand(const Field& line, std::string_view key, std::optional<DType> tensor_dtype,
                  const NameIndex& buffers) {
  static const std::vector<std::string> keys = {"buffer", "dtype", "shape", "offset", "strides"};
  const std::optional<Field> operand = line.find(key);
  if (!operand) return {};
  if (!operand->is_string()) operand->allow_only(keys);
  const auto own = [&](std::string_view name) { return operand->is_string() ? std::nullopt : operand->find(name); };
  const auto setting = [&](std::string_view name) { return own(name) ? *own(name) : line[name]; };

  View view{buffers.find(operand->is_string() ? *operand : (*operand)["buffer"])};
  view.dtype =
      tensor_dtype && !own("dtype") && !line.find("dtype") ? *tensor_dtype : setting("dtype").parsed(parse_dtype);
  const Field shape = setting("shape");
  view.shape = read_indices(shape);
  if (std::ranges::any_of(view.shape, [](int64_t extent) { return extent < 1; })) shape.expected("sizes of 1 or more");
  shape.locate([&] { return TensorType(view.shape, view.dtype); });
  view.strides = own("strides") ? read_indices(*own("strides")) : dense_strides(view.shape);
  if (const auto offset = own("offset")) view.offset = offset->integer(-largest_index, largest_index);
  return view;
}

std::optional<Bits> read_number(const Field& line, DType dtype) {
  const auto number = line.find("number");
  if (const auto bits = line.find("bits")) {
    if (number) bits->fail("stands in place of `number`. Give one of the two.");
    return static_cast<Bits>(bits->integer(0, static_cast<int64_t>(~Bits{0} >> std::max(1, 64 - 8 * size_of(dtype)))));
  }
  if (!number) return std::nullopt;
  const Scalar value = number->scalar();
  return number->locate([&] { return value.bits(dtype); });
}

/// The box must move by multiples of `unit` elements, or addresses would not move in a straight line.
AxisOffset read_axis_offset(const Field& entry, int64_t unit, int64_t tensor_bytes, std::span<const LoopNode> loops) {
  if (entry.is_object()) entry.allow_only({"index", "scale", "divisor"});
  const Field index = entry.is_object() ? entry["index"] : entry;
  const auto factor = [&](std::string_view key, int64_t least) {
    return entry.is_object() && entry.find(key) ? entry[key].integer(least, largest_index) : 1;
  };
  if (index.is_string() && index.string() != "part") index.expected(R"(a loop's index, "part" or null)");
  const AxisOffset offset{index.is_string() ? part_entry : static_cast<std::uint8_t>(index.integer(0, max_rank - 1)),
                          factor("scale", -largest_index), factor("divisor", 1)};
  if (std::ranges::count(loops, offset.entry, &LoopNode::axis) == 0)
    index.fail("no loop around this line has that index. Use null for an axis that stays in place.");
  double reach = 0;
  for (const LoopNode& loop : loops) {
    const int64_t steps = loop.count - (loop.has_stop ? 2 : 1);
    if (loop.axis != offset.entry || steps == 0) continue;
    reach += real(steps * loop.step);
    if (std::max(reach * real(std::abs(offset.scale)), real(tensor_bytes) * real(offset.divisor)) > 0x1p62)
      entry.fail("the box's address would pass 64 bits. Use a smaller step, scale or divisor.");
    if (loop.step * offset.scale % (offset.divisor * unit) != 0) {
      entry.fail(fmt::format("a step of {} would move the box by {} elements. Make that a {}.", loop.step,
                             real(loop.step * offset.scale) / real(offset.divisor),
                             unit == 1 ? "whole number" : "multiple of 32, as the tensor is in tile layout"));
    }
  }
  return reach == 0 ? AxisOffset() : offset;
}

void read_cube_keys(const Field& line, MicroOp& op) {
  constexpr int most = 1 << 26;  // no memory of a core holds more elements
  if (const auto matrix = line.find("matrix")) {
    const std::vector<Field> sizes = matrix->items();
    const bool has_depth = op.opcode == Opcode::MMAD;
    if (sizes.size() != (has_depth ? 3 : 2)) matrix->expected(has_depth ? "[m, n, k]" : "[rows, columns]");
    op.matrix = {sizes[0].small_integer(1, most), sizes[1].small_integer(1, most),
                 has_depth ? sizes[2].small_integer(1, most) : 0};
  }
  if (op.matrix.exists() && op.tensor >= 0) {
    op.box.shape = line.find("box") ? read_indices(line["box"]) : Shape{op.matrix.rows, op.matrix.columns};
  } else if (const auto box = line.find("box")) {
    box->fail("only a transfer of a `matrix` has it. Leave it out.");
  }
  if (op.opcode == Opcode::IMG2COL) {
    const Field patches = line["patches"];
    patches.allow_only({"window", "strides", "dilations", "before", "after", "first_column"});
    for (const auto& [name, pair] : patch_fields) {
      const std::vector<Field> entries = patches[name].items();
      if (entries.size() != 2) patches[name].expected("an entry for H and one for W");
      op.patches.*pair = {entries[0].small_integer(0, INT32_MAX), entries[1].small_integer(0, INT32_MAX)};
    }
    op.patches.first_column = patches["first_column"].small_integer(0, INT32_MAX);
  } else if (const auto patches = line.find("patches")) {
    patches->fail("only IMG2COL has it. Leave it out.");
  }
  if (const auto dtype = line.find("narrows")) op.narrows = dtype->parsed(parse_dtype);
  op.relu = line.find("relu") && line["relu"].boolean();
  op.hf32 = line.find("hf32") && line["hf32"].boolean();
}

/// The box is whole on the indexed axis, and elsewhere as long as the operands.
void read_indexed_box(const Field& line, const Shape& tensor, MicroOp& op) {
  const Shape operands = op.box.shape;
  const int own_axes = operands.rank() - tensor.rank() + 1;
  if (own_axes < 0 || tensor.rank() == 0) line["shape"].expected("an entry for each of the tensor's other axes");
  op.axis = line["axis"].small_integer(0, tensor.rank() - 1);
  op.box.shape = tensor;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (axis != op.axis) op.box.shape[axis] = operands[axis < op.axis ? axis : axis + own_axes - 1];
  }
}

}  // namespace

Dims read_indices(const Field& field) {
  const Dims dims = field.dims();
  if (std::ranges::any_of(dims, [](int64_t value) { return value > largest_index || value < -largest_index; })) {
    field.expected("numbers within 2^48 of zero");
  }
  return dims;
}

OffsetMap read_offset_map(const Field& follows, const TensorType& type, std::span<const LoopNode> loops) {
  const std::vector<Field> entries = follows.items();
  if (std::ssize(entries) != type.rank()) follows.expected(fmt::format("an entry for each of {} axes", type.rank()));
  OffsetMap offset_map = fixed_box;
  for (int axis = 0; axis < type.rank(); ++axis) {
    const int64_t unit = type.layout() == Layout::tile && axis == type.rank() - 1 ? layout_block : 1;
    if (!entries[axis].json().is_null()) offset_map[axis] = read_axis_offset(entries[axis], unit, type.bytes(), loops);
  }
  return offset_map;
}

int NameIndex::find(const Field& name) const {
  if (const auto found = indices_.find(name.string()); found != indices_.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& entry : indices_) names.push_back(entry.first);
  name.fail(unknown(kind_, name.string(), names));
}

Instruction read_instruction(const Field& line, const Program& program, const NameIndex& tensors,
                             const NameIndex& buffers) {
  static const std::vector<std::string> keys = [] {
    std::vector<std::string> all = {"op", "core", "dtype", "shape"};
    for (const OperandField& field : operand_fields) all.emplace_back(field.name);
    all.insert(all.end(), {"number", "bits", "at", "saturate", "axis", "adds", "tensor", "origin", "follows", "tile",
                           "for", "matrix", "box", "patches", "narrows", "relu", "hf32"});
    return all;
  }();
  line.allow_only(keys);
  Instruction instruction;
  MicroOp& op = instruction.op;
  op.opcode = line["op"].parsed(parse_opcode);
  const Form form = info(op.opcode).form;
  std::optional<DType> tensor_dtype;
  if (const auto tensor = line.find("tensor")) {
    op.tensor = tensors.find(*tensor);
    tensor_dtype = program.tensors[op.tensor].type.dtype();
  }
  for (const auto& [key, view] : operand_fields) op.*view = read_operand(line, key, tensor_dtype, buffers);
  op.number = read_number(line, number_dtype(op));
  op.saturate = line.find("saturate") && line["saturate"].boolean();

  const auto position = [&](std::string_view key, bool applies, int rank) {
    const auto given = line.find(key);
    if (given && !applies) given->fail(std::string(to_string(op.opcode)) + " takes no such key. Leave it out.");
    return given ? read_indices(*given) : Dims::filled(applies ? rank : 0, 0);
  };
  if (op.tensor >= 0) op.box.shape = (form == Form::load ? op.dst : op.a).shape;
  read_cube_keys(line, op);
  op.adds = line.find("adds") && line["adds"].boolean();
  if (is_indexed(op)) read_indexed_box(line, program.tensors[op.tensor].type.shape(), op);
  if (!is_indexed(op) && line.find("axis")) line["axis"].fail("only a transfer with indices in `b` has it.");
  op.box.origin = position("origin", form == Form::load || form == Form::store, op.box.rank());
  op.at = position("at", form == Form::pad, op.a.rank());
  validate(op);

  const int last_op = std::max(0, static_cast<int>(program.kernels.back().ops.size()) - 1);
  op.source = line.find("for") ? line["for"].small_integer(0, last_op) : last_op;
  if (const auto core = line.find("core")) instruction.core = core->small_integer(0, max_cores - 1);
  if (const auto tile = line.find("tile")) instruction.tile = read_indices(*tile);
  return instruction;
}

}  // namespace tilelab::internal
