// A lowered or hand-written program: tensors in global memory, and kernels of micro-ops.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tilelab/machine.hpp>
#include <tilelab/micro_op.hpp>
#include <tilelab/tensor_type.hpp>
#include <vector>

namespace tilelab {

namespace internal {
struct KernelLoops;
struct References;
}  // namespace internal

/// `cold` starts with only the `cached` inputs in the L2; `warm` is timed as if the program had just run once before.
enum class Cache : std::uint8_t { cold, warm };

std::string_view to_string(Cache cache);
Cache parse_cache(std::string_view text);

/// A tensor in simulated global memory.
struct GlobalTensor {
  std::string name{};
  TensorType type{};
  bool is_input = false;
  /// The earlier tensor whose storage, and elements in row-major order, this one shares. Stores go to that one.
  std::optional<int> view_of{};
  /// The earlier tensor whose storage this one takes over, and which it starts as. Nothing reads that one afterwards.
  std::optional<int> overwrites{};
  /// If its elements are indices: the length of the axis that they point into. A run checks them.
  std::optional<int64_t> indexes{};
  /// If indices are made from this input: random data stays below this.
  std::optional<int64_t> seeds_below{};
  /// Of an input: the share of it that is in the L2 when the run starts.
  double cached = 0;
};

struct ProgramOutput {
  std::string name{};
  int tensor = 0;
};

/// A range of every core's unified buffer, or of another of its memories. Micro-ops that share one depend on each
/// other.
struct UbBuffer {
  std::string name{};
  int64_t offset = 0;
  int64_t bytes = 0;
  /// The name of that other memory.
  std::string memory{};
};

/// A micro-op in its place. Its views index `Kernel::ub`.
struct Instruction {
  MicroOp op{};
  int core = 0;
  /// The origin of its tile, if it has one.
  std::optional<Dims> tile{};
  /// Its line in a program file, or 0.
  int64_t line = 0;
};

/// One launch. Its micro-ops lie in loops, so it is as large as its kinds of tile.
struct Kernel {
  /// The names of the graph ops that it runs; the last makes its result.
  std::vector<std::string> ops{};
  Shape tile{};
  /// How many tiles it has, or 0 if it was written by hand.
  int64_t tiles = 0;
  /// The cores that it starts.
  int cores = 1;
  int buffers = 1;
  std::vector<UbBuffer> ub{};
  /// Opaque. A lowered kernel's loops are made for the `cores`, `buffers` and `ub` above: lower again to change them.
  std::shared_ptr<const internal::KernelLoops> loops{};
  /// The line that opens it in a program file, or 0.
  int64_t line = 0;
  /// If a later kernel reads its result: which tensor that is, and what kept it from staying in the UB.
  std::string why_separate{};
  /// Of a product, whose `tile` is [m, n, k]: how many steps of k one load into L1 holds. Otherwise 0.
  int l1_depth = 0;
  /// A sentence on the neighbouring ops that were folded into a product, and what that saved.
  std::string folded{};

  /// Makes this a hand-written kernel. Throws `Error` for a malformed micro-op.
  void set_instructions(const std::vector<Instruction>& instructions);
  /// Visits the micro-ops, each core's in order, until `visit` returns false.
  void for_each_instruction(const std::function<bool(const Instruction&)>& visit) const;
  /// It follows from the memories that its buffers lie in.
  Unit unit() const;
  /// The end of the last buffer in the UB. A mixed kernel has half of that on each of its two vector cores.
  int64_t ub_bytes() const;
};

/// Kernels that run one after another on one machine.
struct Program {
  std::string name{};
  Machine machine{};
  Cache cache = Cache::cold;
  std::vector<GlobalTensor> tensors{};
  std::vector<ProgramOutput> outputs{};
  std::vector<Kernel> kernels{};
  std::vector<std::string> warnings{};
  /// What verification compares with. Only a lowered program has it.
  std::shared_ptr<const internal::References> references{};
  /// Of a lowered program: the most bytes of its tensors that are alive at once.
  int64_t peak_bytes = 0;

  /// The index of the tensor that owns the storage of `tensor`.
  int storage_of(int tensor) const { return tensors.at(tensor).view_of.value_or(tensor); }
  /// The index of an output's tensor. Both throw `Error`, with the nearest name, if there is none.
  int output_named(std::string_view wanted) const;
  /// The same for an output or any other tensor.
  int tensor_named(std::string_view wanted) const;
};

/// One line, such as "PAD out0 bf16[16, 16] <- in0 bf16[8, 16] at [0, 0], fill 0".
std::string describe(const MicroOp& op, const Kernel& kernel, const Program& program);

}  // namespace tilelab
