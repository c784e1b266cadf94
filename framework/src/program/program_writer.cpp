// Writes a program file.
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "isa/operands.hpp"
#include "machine/machine_model.hpp"
#include "program/loop_tree.hpp"
#include "program/program_format.hpp"
#include "support/files.hpp"

namespace tilelab {
namespace internal {
namespace {

/// Lines refer to things by name, so a repeated name gets a number.
std::string unique_name(const std::string& name, std::set<std::string>& taken) {
  std::string candidate = name;
  for (auto number = taken.size(); !taken.insert(candidate).second; ++number)
    candidate = fmt::format("{}#{}", name, number);
  return candidate;
}

class ProgramWriter {
 public:
  ProgramWriter(const std::filesystem::path& path, const Program& program)
      : program_(program), file_(path), tensors_(program.tensors.size()) {
    std::set<std::string> taken;
    for (const bool inputs : {true, false}) {
      for (std::size_t index = 0; index < tensors_.size(); ++index) {
        if (program.tensors[index].is_input == inputs)
          tensors_[index] = unique_name(program.tensors[index].name, taken);
      }
    }
  }

  void write(const DataEntries& data, bool unroll) {
    write_line(header(data));
    for (const Kernel& kernel : program_.kernels)
      unroll || !kernel.loops || kernel.loops->is_list() ? write_list(kernel) : write_loops(kernel);
    file_.commit();
  }

 private:
  void write_line(Json json, int depth = 0) {
    file_.write(fmt::format("{:{}}{}\n", "", 2 * depth, compact(std::move(json))));
  }

  void write_list(const Kernel& kernel) {
    name_buffers(kernel.ub);
    Json::object_t ub;
    for (const UbBuffer& buffer : kernel.ub) {
      ub.push_back({buffers_[ub.size()], Json{{"offset", buffer.offset}, {"bytes", buffer.bytes}}});
      if (!buffer.memory.empty()) ub.back().second["memory"] = buffer.memory;
    }
    Json head = kernel_line(kernel, std::move(ub));
    head["tiles"] = kernel.tiles;
    write_line(std::move(head));
    kernel.for_each_instruction([&](const Instruction& instruction) {
      Json line = line_of(instruction.op, kernel);
      line["core"] = instruction.core;
      if (instruction.tile) line["tile"] = *instruction.tile;
      write_line(std::move(line));
      return true;
    });
  }

  void write_loops(const Kernel& kernel) {
    const KernelLoops& loops = *kernel.loops;
    name_buffers(loops.placements);
    Json head = kernel_line(kernel, placed_buffers(kernel));
    if (loops.distribution.together > 1) head["together"] = loops.distribution.together;
    if (loops.distribution.parts > 1) head["parts"] = loops.distribution.parts;
    write_line(std::move(head));
    loops.for_each_line([&](const TreeLine& line) {
      const LoopNode& node = line.node;
      if (line.runs.code != nullptr) return write_body(line, kernel);
      Json json = {{"loop", node.axis}, {"count", node.count}};
      if (node.step > 1) json["step"] = node.step;
      if (node.kind == LoopNode::Kind::stop) json = {{"break", true}};
      write_line(line.is_end ? Json{{"end", "loop"}} : json, line.depth);
    });
  }

  void write_body(const TreeLine& place, const Kernel& kernel) {
    const TileCode& body = *place.runs.code;
    const bool is_tile = place.node.kind == LoopNode::Kind::tile;
    if (is_tile) write_line({{"tile", body.origin.value_or(Dims())}}, place.depth);
    for (std::size_t index = 0; index < body.ops.size(); ++index) {
      Json line = line_of(body.ops[index], kernel);
      add_follows(line, std::span(body.offset_maps[index]).first(body.ops[index].box.rank()), place.runs.reach);
      if (!is_tile && body.origin) line["tile"] = *body.origin;
      write_line(std::move(line), place.depth + (is_tile ? 1 : 0));
    }
    if (is_tile) write_line({{"end", "tile"}}, place.depth);
  }

  static void add_follows(Json& line, std::span<const AxisOffset> offsets, const TileOffset& reach) {
    const auto moves = [&](const AxisOffset& offset) { return reach[offset.entry] > 0; };
    if (std::ranges::none_of(offsets, moves)) return;
    for (const AxisOffset& offset : offsets) {
      Json entry = {{"index", offset.entry == part_entry ? Json("part") : Json(offset.entry)}};
      if (offset.scale != 1) entry["scale"] = offset.scale;
      if (offset.divisor != 1) entry["divisor"] = offset.divisor;
      line["follows"].push_back(!moves(offset) ? Json() : entry.size() == 1 ? entry["index"] : entry);
    }
  }

  Json header(const DataEntries& data) const {
    Json::object_t tensors;
    for (std::size_t index = 0; index < tensors_.size(); ++index) {
      const GlobalTensor& tensor = program_.tensors[index];
      Json entry = {{"shape", tensor.type.shape()}, {"dtype", to_string(tensor.type.dtype())}};
      if (tensor.type.has_slack()) entry["padded_shape"] = tensor.type.padded_shape();
      if (tensor.type.layout() != Layout::row_major) entry["layout"] = to_string(tensor.type.layout());
      if (tensor.is_input) entry["input"] = true;
      if (tensor.is_input && data.contains(tensor.name)) entry["data"] = data.at(tensor.name);
      if (tensor.cached > 0) entry["cached"] = tensor.cached;
      if (tensor.view_of) entry["view_of"] = tensors_.at(*tensor.view_of);
      if (tensor.overwrites) entry["overwrites"] = tensors_.at(*tensor.overwrites);
      if (tensor.indexes) entry["indexes"] = *tensor.indexes;
      if (tensor.seeds_below) entry["seeds_below"] = *tensor.seeds_below;
      tensors.push_back({tensors_[index], std::move(entry)});
    }
    Json::object_t outputs;
    for (const ProgramOutput& output : program_.outputs) outputs.push_back({output.name, tensors_.at(output.tensor)});
    return {{"version", program_version},
            {"name", program_.name},
            {"machine", machine_entry(program_.machine)},
            {"cache", to_string(program_.cache)},
            {"tensors", std::move(tensors)},
            {"outputs", std::move(outputs)}};
  }

  template <typename Buffer>
  void name_buffers(const std::vector<Buffer>& buffers) {
    std::set<std::string> taken;
    buffers_.clear();
    for (const Buffer& buffer : buffers) buffers_.push_back(unique_name(buffer.name, taken));
  }

  /// A buffer that starts where the one before it ends gets no offset, so that sizes and slots can be edited.
  Json::object_t placed_buffers(const Kernel& kernel) const {
    const std::vector<Placement>& placements = kernel.loops->placements;
    std::map<int, std::size_t> in_order;
    for (const Placement& placement : placements) in_order.emplace(placement.first, in_order.size());
    Json::object_t ub;
    for (const auto& [first, index] : in_order) {
      Json entry = {{"bytes", kernel.ub[first].bytes}};
      if (!kernel.ub[first].memory.empty()) entry["memory"] = kernel.ub[first].memory;
      const bool changes_memory = first > 0 && kernel.ub[first].memory != kernel.ub[first - 1].memory;
      if (changes_memory ||
          kernel.ub[first].offset != (first == 0 ? 0 : kernel.ub[first - 1].offset + kernel.ub[first - 1].bytes))
        entry["offset"] = kernel.ub[first].offset;
      if (placements[index].slot_stride > 0) entry["rotates"] = true;
      ub.push_back({buffers_[index], entry.size() == 1 ? entry["bytes"] : entry});
    }
    return ub;
  }

  static Json kernel_line(const Kernel& kernel, Json::object_t ub) {
    Json line = {{"kernel", kernel.ops},
                 {"cores", kernel.cores},
                 {"buffers", kernel.buffers},
                 {"ub", std::move(ub)},
                 {"tile", kernel.tile}};
    if (kernel.l1_depth > 0) line["l1_depth"] = kernel.l1_depth;
    return line;
  }

  /// Only what differs from a dense view of the line's own shape and dtype is written.
  Json operand(const View& view, const View& usual) const {
    Json entry = {{"buffer", buffers_.at(view.buffer)}};
    if (view.dtype != usual.dtype) entry["dtype"] = to_string(view.dtype);
    if (view.shape != usual.shape) entry["shape"] = view.shape;
    if (view.offset != 0) entry["offset"] = view.offset;
    if (!view.is_dense()) entry["strides"] = view.strides;
    return entry.size() == 1 ? Json(buffers_[view.buffer]) : entry;
  }

  static void add_number(Json& line, Bits bits, DType dtype) {
    const double number = to_number(bits, dtype);
    if (std::isnan(number) && Scalar::named("nan").bits(dtype) != bits) {
      line["bits"] = bits;
    } else {
      line["number"] = is_float(dtype)
                           ? Json(number)
                           : Json(dtype == DType::int64 ? static_cast<int64_t>(bits) : static_cast<int64_t>(number));
    }
  }

  static void add_cube_keys(Json& line, const MicroOp& op) {
    if (op.matrix.exists()) line["matrix"] = {op.matrix.rows, op.matrix.columns};
    if (op.opcode == Opcode::MMAD) line["matrix"].push_back(op.matrix.depth);
    if (op.matrix.exists() && op.tensor >= 0) line["box"] = op.box.shape;
    if (op.opcode == Opcode::IMG2COL) {
      for (const auto& [name, pair] : patch_fields) line["patches"][name] = op.patches.*pair;
      line["patches"]["first_column"] = op.patches.first_column;
    }
    if (op.narrows) line["narrows"] = to_string(*op.narrows);
    if (op.relu) line["relu"] = true;
    if (op.hf32) line["hf32"] = true;
  }

  Json line_of(const MicroOp& op, const Kernel& kernel) const {
    const Form form = info(op.opcode).form;
    const View& usual = main_view(op);
    Json line = {{"op", to_string(op.opcode)}, {"dtype", to_string(usual.dtype)}, {"shape", usual.shape}};
    for (const auto& [key, view] : operand_fields) {
      if ((op.*view).exists()) line[key] = operand(op.*view, usual);
    }
    if (form == Form::pad) line["at"] = op.at;
    if (op.number) add_number(line, op.number.value_or(0), number_dtype(op));
    if (op.saturate) line["saturate"] = true;
    if (is_indexed(op)) line["axis"] = op.axis;
    if (op.adds) line["adds"] = true;
    add_cube_keys(line, op);
    if (op.tensor >= 0) {
      line["tensor"] = tensors_.at(op.tensor);
      line["origin"] = op.box.origin;
    }
    if (kernel.ops.size() > 1) line["for"] = op.source;
    return line;
  }

  const Program& program_;
  OutputFile file_;
  std::vector<std::string> tensors_;
  std::vector<std::string> buffers_;
};

}  // namespace

void save_program(const std::filesystem::path& path, const Program& program, const DataEntries& data, bool unroll) {
  ProgramWriter(path, program).write(data, unroll);
}

}  // namespace internal

void save_program(const std::filesystem::path& path, const Program& program, bool unroll) {
  internal::save_program(path, program, {}, unroll);
}

}  // namespace tilelab
