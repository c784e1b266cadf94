// Writes a program file.
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "isa/operands.hpp"
#include "machine/machine_model.hpp"
#include "program/program_format.hpp"
#include "support/files.hpp"

namespace tilelab {
namespace internal {
namespace {

/// Lines refer to things by name, so a repeated one gets a number.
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

  void write(const DataEntries& data) {
    write_line(header(data));
    for (const Kernel& kernel : program_.kernels) {
      write_line(open(kernel));
      kernel.for_each_instruction([&](const Instruction& instruction) {
        write_line(line_of(instruction, kernel));
        return true;
      });
    }
    file_.commit();
  }

 private:
  void write_line(Json json) { file_.write(compact(std::move(json)) + "\n"); }

  Json header(const DataEntries& data) const {
    Json::object_t tensors;
    for (std::size_t index = 0; index < tensors_.size(); ++index) {
      const GlobalTensor& tensor = program_.tensors[index];
      Json entry = {{"shape", tensor.type.shape()}, {"dtype", to_string(tensor.type.dtype())}};
      if (tensor.type.has_slack()) entry["padded_shape"] = tensor.type.padded_shape();
      if (tensor.type.layout() != Layout::row_major) entry["layout"] = to_string(tensor.type.layout());
      if (tensor.is_input) entry["input"] = true;
      if (tensor.is_input && data.contains(tensor.name)) entry["data"] = data.at(tensor.name);
      if (tensor.view_of) entry["view_of"] = tensors_.at(*tensor.view_of);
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

  Json open(const Kernel& kernel) {
    std::set<std::string> taken;
    Json::object_t ub;
    buffers_.clear();
    for (const UbBuffer& buffer : kernel.ub) {
      buffers_.push_back(unique_name(buffer.name, taken));
      ub.push_back({buffers_.back(), Json{{"offset", buffer.offset}, {"bytes", buffer.bytes}}});
    }
    return {{"kernel", kernel.ops}, {"cores", kernel.cores}, {"ub", std::move(ub)},
            {"tile", kernel.tile},  {"tiles", kernel.tiles}, {"buffers", kernel.buffers}};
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

  Json line_of(const Instruction& instruction, const Kernel& kernel) const {
    const MicroOp& op = instruction.op;
    const Form form = info(op.opcode).form;
    const View& usual = main_view(op);
    Json line = {{"op", to_string(op.opcode)},
                 {"core", instruction.core},
                 {"dtype", to_string(usual.dtype)},
                 {"shape", usual.shape}};
    for (const auto& [key, view] : operand_fields) {
      if ((op.*view).exists()) line[key] = operand(op.*view, usual);
    }
    if (form == Form::pad) line["at"] = op.at;
    if (op.number) add_number(line, op.number.value_or(0), number_dtype(op));
    if (op.saturate) line["saturate"] = true;
    if (op.tensor >= 0) {
      line["tensor"] = tensors_.at(op.tensor);
      line["origin"] = op.box.origin;
    }
    if (instruction.tile) line["tile"] = *instruction.tile;
    if (kernel.ops.size() > 1) line["for"] = op.source;
    return line;
  }

  const Program& program_;
  OutputFile file_;
  std::vector<std::string> tensors_;
  std::vector<std::string> buffers_;
};

}  // namespace

void save_program(const std::filesystem::path& path, const Program& program, const DataEntries& data) {
  ProgramWriter(path, program).write(data);
}

}  // namespace internal

void save_program(const std::filesystem::path& path, const Program& program) {
  internal::save_program(path, program, {});
}

}  // namespace tilelab
