// The key and the range of every number in a machine file.
#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <tilelab/error.hpp>

#include "isa/opcodes.hpp"
#include "machine/machine_model.hpp"
#include "support/text.hpp"
#include "tensor/dtypes.hpp"

namespace tilelab::internal {
namespace {

// The ranges keep the cycles of any run that fits the memory well inside 64 bits.
constexpr double most_cycles = 1e6;
constexpr double most_cycles_each = 1e4;
constexpr double least_rate = 0.01;
constexpr double most_rate = 1e9;
constexpr double most_bytes = 0x1p40;

ParameterSlot with_default(ParameterSlot slot) {
  slot.has_default = true;
  return slot;
}

void add_transfer(std::vector<ParameterSlot>& slots, PipeRow& row) {
  const std::string& direction = row.key;
  TransferCosts& costs = row.costs;
  slots.push_back({direction + ".latency", 0, most_cycles, false, &costs.latency});
  slots.push_back(with_default({direction + ".issue", 0, most_cycles, false, &costs.issue}));
  slots.push_back({direction + ".per_burst", 0, most_cycles_each, false, &costs.per_burst});
  slots.push_back(with_default({direction + ".per_partial_line", 0, most_cycles_each, false, &costs.per_partial_line}));
  slots.push_back(
      with_default({direction + ".per_partial_sector", 0, most_cycles_each, false, &costs.per_partial_sector}));
  slots.push_back({direction + ".per_ragged_burst", 0, most_cycles_each, false, &costs.per_ragged_burst});
  slots.push_back({direction + ".bytes_per_cycle", least_rate, most_rate, false, &costs.bytes_per_cycle});
  if (row.pipe.flow() == Flow::load)
    slots.push_back({direction + ".l2_bytes_per_cycle", least_rate, most_rate, false, &costs.l2_bytes_per_cycle});
}

void add_terms(std::vector<ParameterSlot>& slots, const std::string& prefix, InstructionCosts& costs) {
  slots.push_back({prefix + ".startup", 0, most_cycles, false, nullptr, &costs.startup});
  slots.push_back({prefix + ".per_repeat", 0, most_cycles_each, false, nullptr, &costs.per_repeat});
  slots.push_back({prefix + ".per_row", 0, most_cycles_each, false, nullptr, &costs.per_row});
  slots.push_back({prefix + ".per_element", 0, most_cycles_each, false, nullptr, &costs.per_element});
}

/// Visits each instruction's costs with their key, such as "instructions.ADDS".
template <typename Visit>
void for_each_instruction(MachineModel& model, const Visit& visit) {
  for (const OpcodeInfo& kind : all_opcodes()) {
    if (is_transfer(kind.pipe)) continue;
    auto& [plain, with_number] = model.instructions[index_of(kind.opcode)];
    visit("instructions." + instruction_name(kind.opcode, false), plain);
    if (kind.form == Form::binary) visit("instructions." + instruction_name(kind.opcode, true), with_number);
  }
}

}  // namespace

void admit_dtype_costs(MachineModel& model, std::string_view key) {
  if (split(key, ".").size() < 3) return;
  for_each_instruction(model, [&](const std::string& prefix, CostsByDType& costs) {
    for (const DType dtype : all_dtypes) {
      if (key.starts_with(prefix) && split(key, ".")[2] == to_string(dtype) && key[prefix.size()] == '.')
        costs.own[dtype];
    }
  });
}

std::string instruction_name(Opcode opcode, bool with_number) {
  return std::string(to_string(opcode)) + (with_number ? "S" : "");
}

const Parameter* ParameterSlot::get() const {
  if (fixed != nullptr) return fixed;
  return optional->has_value() ? &**optional : nullptr;
}

void ParameterSlot::set(const Parameter& parameter) const {
  const double value = parameter.value;
  if (!(value >= low && value <= high) || (whole && value != std::floor(value))) {
    throw Error(key, fmt::format("expected {} from {} to {}, not {}.", whole ? "a whole number" : "a number", low, high,
                                 value));
  }
  if ((key == "line_bytes" || key == "sector_bytes" || key == "block_bytes") &&
      !std::has_single_bit(static_cast<std::uint64_t>(value))) {
    throw Error(key, fmt::format("expected a power of two, such as 512, not {}.", value));
  }
  if (fixed != nullptr) {
    *fixed = parameter;
  } else {
    *optional = parameter;
  }
}

const ParameterSlot& slot_named(const std::vector<ParameterSlot>& slots, std::string_view key) {
  const auto found = std::ranges::find(slots, key, &ParameterSlot::key);
  if (found != slots.end()) return *found;
  std::vector<std::string> keys;
  keys.reserve(slots.size());
  for (const ParameterSlot& slot : slots) keys.push_back(slot.key);
  throw Error("", unknown("parameter", key, keys));
}

std::vector<ParameterSlot> parameter_slots(MachineModel& model) {
  std::vector<ParameterSlot> slots = {
      {"cores", 1, max_cores, true, &model.cores},
      {"cube_cores", 1, max_cores, true, &model.cube_cores},
      {"clock_mhz", 1, 1e5, false, &model.clock_mhz},
      {"ub_bytes", 64, 0x1p26, true, &model.memories[0].bytes},
      with_default({"ub_reserved_bytes", 0, 0x1p26, true, &model.ub_reserved_bytes}),
      with_default({"block_bytes", 8, 512, true, &model.block_bytes}),
      with_default({"max_bursts", 1, most_bytes, true, &model.max_bursts}),
      {"memory_bytes", 1, most_bytes, true, &model.memory_bytes},
      {"memory_gb_per_s", 1, most_rate, false, &model.memory_gb_per_s},
      {"memory_turnaround", 0, 10, false, &model.memory_turnaround},
      {"l2_bytes", 0, most_bytes, true, &model.l2_bytes},
      {"l2_gb_per_s", 1, most_rate, false, &model.l2_gb_per_s},
      {"l2_overflow", 1, 100, false, &model.l2_overflow},
      with_default({"l2_dirty_share", 0, 1, false, &model.l2_dirty_share}),
      with_default({"l2_write_lag", 0, 1, false, &model.l2_write_lag}),
      {"line_bytes", 1, 0x1p16, true, &model.line_bytes},
      with_default({"sector_bytes", 1, 0x1p16, true, &model.sector_bytes}),
      {"misaligned_rate", least_rate, 1, false, &model.misaligned_rate},
      with_default({"misaligned_span", 0, most_bytes, false, &model.misaligned_span}),
      with_default({"miss_latency", 0, most_cycles, false, &model.miss_latency}),
      with_default({"latency_overlap", 0, 1, false, &model.latency_overlap}),
      {"launch.base_us", 0, 1e4, false, &model.launch_base_us},
      {"launch.per_core_us", 0, 1e3, false, &model.launch_per_core_us},
  };
  for (MemoryRow& memory : std::span(model.memories).subspan(1))
    slots.push_back({memory.key, 64, 0x1p26, true, &memory.bytes});
  for (PipeRow& row : model.pipes) {
    if (is_transfer(row.pipe)) add_transfer(slots, row);
  }
  const auto fill_rate = [&](CoreMemory memory) { return &model.memories[static_cast<std::size_t>(memory)].fill_rate; };
  slots.push_back({"cube.l0b_bytes_per_cycle", least_rate, most_rate, false, fill_rate(CoreMemory::l0b)});
  slots.push_back({"cube.bias_table_bytes_per_cycle", least_rate, most_rate, false, fill_rate(CoreMemory::bias_table)});
  slots.push_back({"cube.launch_us", 0, 1e4, false, &model.cube_launch_us});
  slots.push_back({"cube.conv_launch_us", 0, 1e4, false, &model.conv_launch_us});
  slots.push_back({"cube.mixed_launch_us", 0, 1e4, false, &model.mixed_launch_us});
  for (ParameterSlot& slot : slots) {
    slot.is_of_added_row = slot.key.starts_with("pipes.");
    slot.has_default = slot.has_default || slot.key.starts_with("cube");
  }
  slots.push_back({"vector.repeat_bytes", 4, 0x1p16, true, &model.repeat_bytes});
  slots.push_back({"vector.partial_row", 0, most_cycles, false, &model.partial_row});
  slots.push_back({"vector.bf16_conversion", 0, most_cycles_each, false, &model.bf16_conversion});
  slots.push_back({"vector.row_broadcast", 0, most_cycles_each, false, &model.row_broadcast});
  slots.push_back({"vector.gather_per_element", 0, most_cycles_each, false, &model.gather_per_element});
  slots.push_back(with_default(
      {"vector.transpose_bytes_per_cycle", least_rate, most_rate, false, &model.transpose_bytes_per_cycle}));
  slots.push_back(with_default({"vector.pick_per_repeat", 0, most_cycles_each, false, &model.pick_per_repeat}));
  slots.push_back(with_default({"scalar.handover", 0, most_cycles, false, &model.scalar_handover}));
  slots.push_back(with_default({"scalar.per_element", 0, most_cycles_each, false, &model.scalar_per_element}));
  slots.push_back(with_default({"scalar.per_index", 0, most_cycles_each, false, &model.scalar_per_index}));
  for_each_instruction(model, [&](const std::string& prefix, CostsByDType& costs) {
    add_terms(slots, prefix, costs.usual);
    for (auto& [dtype, own] : costs.own) add_terms(slots, fmt::format("{}.{}", prefix, to_string(dtype)), own);
  });
  return slots;
}

}  // namespace tilelab::internal
