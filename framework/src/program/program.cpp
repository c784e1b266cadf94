// Looks up a program's tensors, and lists its kernels' instructions.
#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "machine/machine_model.hpp"
#include "program/tree_builder.hpp"
#include "support/locate.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {

std::string_view to_string(Cache cache) { return cache == Cache::cold ? "cold" : "warm"; }

Cache parse_cache(std::string_view text) {
  for (const Cache cache : {Cache::cold, Cache::warm}) {
    if (internal::lower_case(text) == to_string(cache)) return cache;
  }
  throw Error("", internal::unknown("cache", text, {"cold", "warm"}));
}

void Kernel::set_instructions(const std::vector<Instruction>& instructions) {
  internal::TreeBuilder builder;
  for (std::size_t index = 0; index < instructions.size(); ++index) {
    internal::under_key(fmt::format("instructions[{}]", index), [&] { validate(instructions[index].op); });
    builder.add(instructions[index]);
  }
  loops = std::make_shared<internal::KernelLoops>(internal::KernelLoops{builder.finish()});
}

void Kernel::for_each_instruction(const std::function<bool(const Instruction&)>& visit) const {
  if (!loops) return;
  internal::ReadWith reader([&](const internal::TileRun& run) {
    for (int64_t index = 0; index < run.count; ++index) {
      for (int op = run.first_op; op < run.end_op; ++op) {
        if (!visit(loops->instruction(run, index, op))) return false;
      }
    }
    return true;
  });
  loops->walk_all(reader);
}

int Program::output_named(std::string_view wanted) const {
  std::vector<std::string> names;
  for (const ProgramOutput& output : outputs) {
    if (output.name == wanted) return output.tensor;
    names.push_back(output.name);
  }
  throw Error("", internal::unknown("output", wanted, names));
}

int Program::tensor_named(std::string_view wanted) const {
  if (std::ranges::find(outputs, wanted, &ProgramOutput::name) != outputs.end()) return output_named(wanted);
  std::vector<std::string> names;
  for (const GlobalTensor& tensor : tensors) {
    if (tensor.name == wanted) return static_cast<int>(names.size());
    names.push_back(tensor.name);
  }
  throw Error("", internal::unknown("tensor", wanted, names) + " A fused op's result is no tensor: add " +
                      internal::option_name("fuse=false") + " to see it.");
}

Unit Kernel::unit() const {
  std::vector<std::string_view> memories;
  for (const UbBuffer& buffer : ub) memories.emplace_back(buffer.memory);
  return internal::unit_of_memories(memories);
}

int64_t Kernel::ub_bytes() const {
  int64_t end = 0;
  for (const UbBuffer& buffer : ub)
    end = buffer.memory.empty() ? std::max(end, checked_add(buffer.offset, buffer.bytes)) : end;
  return end;
}

}  // namespace tilelab
