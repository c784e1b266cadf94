// A machine's parameters, as the cost functions read them.
#pragma once

#include <array>
#include <bitset>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <tilelab/cube.hpp>
#include <tilelab/machine.hpp>
#include <tilelab/micro_op.hpp>
#include <vector>

#include "isa/opcodes.hpp"
#include "machine/target.hpp"
#include "support/json_reader.hpp"

namespace tilelab::internal {

constexpr std::size_t index_of(DType dtype) { return static_cast<std::size_t>(dtype); }

inline constexpr int max_cores = 4096;

/// A term that the machine file leaves out costs nothing, and is no parameter.
struct InstructionCosts {
  std::optional<Parameter> startup;
  std::optional<Parameter> per_repeat;
  std::optional<Parameter> per_row;
  std::optional<Parameter> per_element;
};

inline constexpr std::array instruction_terms = {&InstructionCosts::startup, &InstructionCosts::per_repeat,
                                                 &InstructionCosts::per_row, &InstructionCosts::per_element};

/// An instruction's costs in any dtype, and the terms that differ in some.
struct CostsByDType {
  InstructionCosts usual;
  std::map<DType, InstructionCosts> own;
};

using DTypeSet = std::bitset<dtype_table.size()>;

struct TransferCosts {
  Parameter latency{};
  Parameter issue{};
  Parameter per_burst{};
  Parameter per_partial_line{};
  Parameter per_partial_sector{};
  Parameter per_ragged_burst{};
  Parameter bytes_per_cycle{};
  /// The rate of a load's bytes that the L2 serves.
  Parameter l2_bytes_per_cycle{};
};

inline constexpr std::string_view global_memory = "GM";
inline constexpr std::string_view unified_buffer = "UB";

/// The memory's name in machine and program files.
constexpr std::string_view name_of(CoreMemory memory) {
  return std::array{"UB", "L1", "L0A", "L0B", "L0C", "BT", "L2"}[static_cast<std::size_t>(memory)];
}

bool is_cube_memory(std::string_view name);

/// Whether the pipe is one of a vector core's three.
constexpr bool is_vector_core_pipe(const Pipe& pipe) { return !(Pipe::MTE3 < pipe); }

/// A mixed kernel's cube core works with this many vector cores.
inline constexpr int vector_cores_of_a_cube = 2;

/// One of each core's memories.
struct MemoryRow {
  std::string name;
  /// The key of the memory's size in the machine file.
  std::string key;
  Parameter bytes{};
  /// For a memory without pipes of its own: the memory whose pipes serve it.
  std::string reached_as{};
  /// The bytes that the memory accepts in a cycle, if fewer than its pipe moves. Otherwise 0.
  Parameter fill_rate{};
};

struct PipeRow {
  Pipe pipe;
  /// The memories that the pipe reads and writes.
  std::string from;
  std::string to;
  /// For a pipe that transfers: the key of its costs in the machine file.
  std::string key{};
  TransferCosts costs{};
};

/// The rows that every machine begins with.
std::vector<MemoryRow> standard_memories();
std::vector<PipeRow> standard_pipes();

/// The machine file in memory. docs/machines.md says what each parameter means.
struct MachineModel {
  std::string name;
  std::string description;
  /// The file that the machine was loaded from, if any.
  std::filesystem::path file;
  Target target = targets[0];
  std::vector<MemoryRow> memories = standard_memories();
  std::vector<PipeRow> pipes = standard_pipes();
  Parameter cores, cube_cores, clock_mhz;
  Parameter ub_reserved_bytes, block_bytes, max_bursts;
  Parameter memory_bytes, memory_gb_per_s, memory_turnaround;
  Parameter l2_bytes, l2_gb_per_s, l2_overflow, l2_dirty_share, l2_write_lag;
  Parameter launch_base_us, launch_per_core_us, cube_launch_us, conv_launch_us, mixed_launch_us;
  Parameter line_bytes, sector_bytes, misaligned_rate, misaligned_span;
  Parameter miss_latency, latency_overlap;
  Parameter repeat_bytes, partial_row, bf16_conversion, row_broadcast, gather_per_element, transpose_bytes_per_cycle;
  Parameter pick_per_repeat;
  Parameter scalar_handover, scalar_per_element, scalar_per_index;
  /// By opcode, then by whether the second operand is a number.
  std::array<std::array<CostsByDType, 2>, opcode_count> instructions;
  /// By opcode, the dtypes that the chip supports. Nothing means all dtypes.
  std::array<std::optional<DTypeSet>, opcode_count> dtypes;
  /// By source dtype, the dtypes that one instruction can cast to.
  std::array<DTypeSet, dtype_table.size()> casts;

  int64_t block() const { return static_cast<int64_t>(block_bytes.value); }
  /// What a kernel may use of the UB.
  int64_t usable_ub() const {
    const double bytes = memories[0].bytes.value;
    return static_cast<int64_t>(bytes - (ub_reserved_bytes.value < bytes ? ub_reserved_bytes.value : 0));
  }
  /// The usable UB of a kernel of `unit`. A mixed kernel has the UBs of two cores.
  int64_t usable_ub(Unit unit) const { return usable_ub() * (unit == Unit::mixed ? vector_cores_of_a_cube : 1); }
  /// Gives every two vector cores a cube core.
  void pair_cores() { cube_cores = {std::ceil(cores.value / vector_cores_of_a_cube), Source::assumed}; }
  int cores_of(Unit unit) const { return static_cast<int>((unit == Unit::vector ? cores : cube_cores).value); }
  /// The pipes that a kernel of that unit may use.
  std::vector<Pipe> pipes_of(Unit unit) const;
  const MemoryRow& memory(CoreMemory which) const { return memories[static_cast<std::size_t>(which)]; }
  const TransferCosts& costs_of(const Pipe& pipe) const { return pipes[pipe.index()].costs; }
  /// Null if the machine has no such row. The empty name is the UB's.
  const MemoryRow* find_memory(std::string_view memory) const;
  const PipeRow* find_pipe(std::string_view from, std::string_view to) const;
  bool has_dtype(Opcode opcode, DType dtype) const {
    return !dtypes[index_of(opcode)] || dtypes[index_of(opcode)]->test(index_of(dtype));
  }
  bool has_cast(DType from, DType to) const { return casts[index_of(from)][index_of(to)]; }
};

/// The unit of a kernel that has buffers in those memories.
template <typename Names>
Unit unit_of_memories(const Names& names) {
  bool has_ub = false;
  bool has_cube = false;
  for (const std::string_view name : names) {
    has_ub = has_ub || name.empty() || name == unified_buffer;
    has_cube = has_cube || is_cube_memory(name);
  }
  return !has_cube ? Unit::vector : has_ub ? Unit::mixed : Unit::cube;
}

/// The name of an instruction's costs: "ADD", or "ADDS" with a number operand.
std::string instruction_name(Opcode opcode, bool with_number);

/// One number of a machine file, and the values that it may take.
struct ParameterSlot {
  std::string key;
  double low;
  double high;
  bool whole;
  Parameter* fixed = nullptr;
  std::optional<Parameter>* optional = nullptr;
  /// Older files may lack the parameter, and then get the default machine's value, marked as assumed.
  bool has_default = false;
  /// The parameter belongs to a row that the file adds, and is 0 unless the file gives a value.
  bool is_of_added_row = false;

  /// Null for a term that is left out.
  const Parameter* get() const;
  /// Throws `Error` for a value out of range.
  void set(const Parameter& parameter) const;
};

/// The slot of that key. Throws `Error`, with the nearest key, if there is none.
const ParameterSlot& slot_named(const std::vector<ParameterSlot>& slots, std::string_view key);

/// If `key` is a cost in one dtype, such as "instructions.ADD.int16.startup", makes sure that it has a slot.
void admit_dtype_costs(MachineModel& model, std::string_view key);

/// Every number that a machine file may hold, in the file's order.
std::vector<ParameterSlot> parameter_slots(MachineModel& model);

/// Reads or writes the rows that a machine file adds under "memories" and "pipes", without their numbers.
void read_added_rows(const Field& root, MachineModel& model);
void write_added_rows(const MachineModel& model, Json& json);

Machine machine_from_json(const Json& json);
Json machine_to_json(const Machine& machine);

/// The `machine` of an experiment or a program: a built-in name, a path from `folder`, or a whole machine file.
Machine read_machine_entry(const Field& entry, const std::filesystem::path& folder);
/// A built-in machine by name, and any other in full, so that the file needs no separate machine file.
Json machine_entry(const Machine& machine);

}  // namespace tilelab::internal
