// Joins the printed kernels with their manifest, their launches and the files that are the same in every folder.
#include "project/project.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>
#include <tilelab/version.hpp>

#include "isa/opcodes.hpp"
#include "program/loop_tree.hpp"
#include "pto/kernel_printer.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace tilelab::internal {

std::map<std::string_view, std::string_view> project_assets();

namespace {

constexpr int manifest_version = 1;

std::string_view role_name(NamedStorage::Role role) {
  constexpr std::array<std::string_view, 4> names = {"input", "output", "temporary", "updated"};
  return names[static_cast<std::size_t>(role)];
}

std::map<int, NamedStorage> storages_of(const Program& program) {
  using enum NamedStorage::Role;
  std::map<int, NamedStorage> storages;
  std::set<std::string> names;
  for (int tensor = 0; tensor < std::ssize(program.tensors); ++tensor) {
    if (program.tensors[tensor].is_input)
      storages[tensor] = {tensor, *names.insert(program.tensors[tensor].name).first, input};
  }
  const auto add = [&](int tensor, std::string name, NamedStorage::Role role) {
    if (const auto known = storages.find(first_owner_of(program, tensor)); known != storages.end()) {
      if (role == output && known->second.role == input && program.tensors[program.storage_of(tensor)].overwrites)
        known->second = {tensor, known->second.name, updated};
      return;
    }
    while (!names.insert(name).second) name += '\'';
    storages[first_owner_of(program, tensor)] = {tensor, name, role};
  };
  for (const ProgramOutput& result : program.outputs) add(result.tensor, result.name, output);
  for (int tensor = 0; tensor < std::ssize(program.tensors); ++tensor)
    add(tensor, program.tensors[tensor].name, temporary);
  return storages;
}

/// Whether the vendor's functions, or another order of adding, may change a float's last bits.
bool has_inexact_arithmetic(const Report& report) {
  using enum Opcode;
  return std::ranges::any_of(std::array{EXP, LOG, ROW_SUM, MMAD},
                             [&](Opcode opcode) { return report.micro_ops.contains(opcode); });
}

class ProjectWriter {
 public:
  ProjectWriter(const Program& program, const Report& report)
      : program_(program), report_(report), storages_(storages_of(program)) {
    std::set<std::string> taken;
    std::map<int, std::string> names;
    for (const auto& [owner, storage] : storages_) {
      // The prefix keeps a name apart from C++'s keywords and from all that the kernels declare.
      std::string name = "gm_" + identifier_of(storage.name);
      while (!taken.insert(name).second) name += std::to_string(owner);
      names[owner] = name;
    }
    for (int tensor = 0; tensor < std::ssize(program.tensors); ++tensor)
      parameters_.push_back(names[first_owner_of(program, tensor)]);
    for (const Kernel& kernel : program.kernels) arguments_.push_back(arguments_of(program, kernel));
  }

  Project write() const {
    Project project{storages_, {}};
    for (const auto& [name, text] : project_assets()) project.files.emplace(name.substr(0, name.rfind('.')), text);
    const std::string cube_tiles = project.files.extract("cube.cpp").mapped();
    project.files["kernels.cpp"] = header() + project.files["kernels.cpp"] +
                                   (report_.micro_ops.contains(Opcode::MMAD) ? cube_tiles : "") + kernels();
    project.files["launch.cpp"] += launches();
    project.files["tensors.hpp"] += tensor_table();
    project.files[std::string(manifest_file)] = manifest();
    return project;
  }

 private:
  std::string symbol(std::size_t kernel) const {
    return fmt::format("{}_kernel{}", identifier_of(program_.name), kernel);
  }

  std::string header() const {
    SourceText source;
    source.line(fmt::format("// The experiment {}, as tilelab {} lowered it for PTO on {}.",
                            quoted_in_source(program_.name), version(), quoted_in_source(program_.machine.name())));
    source.line(fmt::format("// Predicted: {:.2f} us ({}) from a {} L2, in {}.", report_.time_us,
                            counted(report_.cycles, "cycle"), to_string(program_.cache),
                            counted(std::ssize(program_.kernels), "kernel")));
    return source.text();
  }

  std::string kernels() const {
    SourceText source;
    for (std::size_t index = 0; index < program_.kernels.size(); ++index) {
      const Kernel& kernel = program_.kernels[index];
      source.line();
      source.line(fmt::format("// Makes {} in {} of {}, on {} with {}. Predicted: {}.",
                              quoted_in_source(kernel.ops.back()), counted(kernel.tiles, "tile"),
                              to_string(kernel.tile), counted(kernel.cores, "core"), counted(kernel.buffers, "buffer"),
                              counted(report_.kernels[index].cycles, "cycle")));
      source.line(fmt::format("extern \"C\" __global__ AICORE void {}(", symbol(index)));
      for (const int owner : arguments_[index]) {
        source.line(fmt::format("    __gm__ uint8_t* {}{}  // {}", parameters_[owner],
                                owner == arguments_[index].back() ? "" : ",", to_string(program_.tensors[owner].type)));
      }
      source.open(")");
      source.directive(kernel.unit() == Unit::cube ? "#if defined(__DAV_CUBE__)" : "#if defined(__DAV_VEC__)");
      print_kernel_body(source, program_, kernel, parameters_);
      source.directive("#endif");
      source.close();
    }
    return source.text();
  }

  std::string launches() const {
    SourceText source;
    source.open("void launch_kernels(uint8_t* const* tensors, void* stream)");
    for (std::size_t index = 0; index < program_.kernels.size(); ++index) {
      std::vector<std::string> arguments = {symbol(index), std::to_string(program_.kernels[index].cores)};
      for (const int owner : arguments_[index])
        arguments.push_back(fmt::format("tensors[{}]", std::distance(storages_.begin(), storages_.find(owner))));
      source.call("LAUNCH", arguments);
    }
    source.close();
    return source.text();
  }

  std::string tensor_table() const {
    SourceText source;
    source.line(fmt::format("constexpr bool is_exact = {};", !has_inexact_arithmetic(report_)));
    source.line();
    source.line("constexpr Storage storages[] = {");
    for (const auto& [owner, storage] : storages_) {
      const DType dtype = program_.tensors[storage.tensor].type.dtype();
      source.line(fmt::format("    {{{}, Role::{}, Numbers::{}, {}}},", quoted_in_source(storage.name),
                              role_name(storage.role), is_float(dtype) ? to_string(dtype) : "bytes",
                              program_.tensors[owner].type.bytes()));
    }
    source.line("};");
    return source.text();
  }

  std::string manifest() const {
    const auto list = [](const Dims& dims) { return Json(std::vector(dims.begin(), dims.end())); };
    Json::object_t tensors;
    for (const auto& [owner, storage] : storages_) {
      const TensorType& type = program_.tensors[storage.tensor].type;
      tensors.emplace_back(
          storage.name,
          Json{{"dtype", to_string(type.dtype())},
               {"shape", list(type.shape())},
               {"padded_shape", list(type.padded_shape())},
               {"layout", to_string(type.layout())},
               {"bytes", program_.tensors[owner].type.bytes()},
               {"role", storage.role == NamedStorage::Role::updated ? "input" : role_name(storage.role)}});
    }
    Json outputs = Json::object();
    for (const ProgramOutput& output : program_.outputs)
      outputs[output.name] = storages_.at(first_owner_of(program_, output.tensor)).name;
    Json kernels = Json::array();
    for (std::size_t index = 0; index < program_.kernels.size(); ++index) {
      const Kernel& kernel = program_.kernels[index];
      Json arguments = Json::array();
      for (const int owner : arguments_[index]) arguments.push_back(storages_.at(owner).name);
      kernels.push_back({{"symbol", symbol(index)},
                         {"unit", to_string(kernel.unit())},
                         {"blocks", kernel.cores},
                         {"args", std::move(arguments)},
                         {"cycles", report_.kernels[index].cycles}});
    }
    return pretty({{"version", manifest_version},
                   {"tool", "tilelab"},
                   {"tool_version", version()},
                   {"name", program_.name},
                   {"machine", program_.machine.name()},
                   {"cycles", report_.cycles},
                   {"tensors", std::move(tensors)},
                   {"outputs", std::move(outputs)},
                   {"kernels", std::move(kernels)}});
  }

  const Program& program_;
  const Report& report_;
  std::map<int, NamedStorage> storages_;
  /// The parameter name of each tensor, and the tensors that each kernel is passed.
  std::vector<std::string> parameters_;
  std::vector<std::vector<int>> arguments_;
};

}  // namespace

Project project_of(const Program& program, const Report& report) { return ProjectWriter(program, report).write(); }

}  // namespace tilelab::internal
