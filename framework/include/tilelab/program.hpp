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
  /// The earlier tensor that owns this tensor's storage, and has the same elements in row-major order. Stores go to the
  /// owner.
  std::optional<int> view_of{};
  /// The earlier tensor whose storage and contents this tensor takes over. Nothing reads the earlier tensor afterwards.
  std::optional<int> overwrites{};
  /// For a tensor of indices: the length of the axis that they point into. A run checks the indices.
  std::optional<int64_t> indexes{};
  /// For an input that indices are computed from: the exclusive upper limit of its random data.
  std::optional<int64_t> seeds_below{};
  /// For an input: the share that is in the L2 when the run starts.
  double cached = 0;
};

struct ProgramOutput {
  std::string name{};
  int tensor = 0;
};

/// A range of every core's unified buffer, or of another core memory. Micro-ops that share a buffer depend on each
/// other.
struct UbBuffer {
  std::string name{};
  int64_t offset = 0;
  int64_t bytes = 0;
  /// The name of the buffer's memory. Empty for the UB.
  std::string memory{};
};

/// A micro-op with its core and tile. The views' buffers index `Kernel::ub`.
struct Instruction {
  MicroOp op{};
  int core = 0;
  /// The origin of the micro-op's tile, if any.
  std::optional<Dims> tile{};
  /// The line in a program file, or 0.
  int64_t line = 0;
};

/// One launch. The micro-ops lie in loops, so a kernel's size grows with its classes of tiles, not with its tiles.
struct Kernel {
  /// The names of the kernel's graph ops. The last op makes the result.
  std::vector<std::string> ops{};
  Shape tile{};
  /// The number of tiles, or 0 for a hand-written kernel.
  int64_t tiles = 0;
  /// The number of cores that the kernel starts.
  int cores = 1;
  int buffers = 1;
  std::vector<UbBuffer> ub{};
  /// Opaque. A lowered kernel's loops are made for the `cores`, `buffers` and `ub` above: lower again to change them.
  std::shared_ptr<const internal::KernelLoops> loops{};
  /// The line that opens the kernel in a program file, or 0.
  int64_t line = 0;
  /// If a later kernel reads this kernel's result: which tensor that is, and what kept it from staying in the UB.
  std::string why_separate{};
  /// For a product, whose `tile` is [m, n, k]: how many steps of k one load into L1 holds. Otherwise 0.
  int l1_depth = 0;
  /// A sentence on the neighbouring ops that were folded into a product, and what that saved.
  std::string folded{};

  /// Makes this a hand-written kernel. Throws `Error` for a malformed micro-op.
  void set_instructions(const std::vector<Instruction>& instructions);
  /// Visits the micro-ops, each core's in order, until `visit` returns false.
  void for_each_instruction(const std::function<bool(const Instruction&)>& visit) const;
  /// Derived from the memories that the kernel's buffers lie in.
  Unit unit() const;
  /// The end of the last buffer in the UB. A mixed kernel has half of these bytes on each of its two vector cores.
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
  /// The references that verification compares with. Only a lowered program has them.
  std::shared_ptr<const internal::References> references{};
  /// For a lowered program: the most bytes of global memory that are in use at once.
  int64_t peak_bytes = 0;

  /// The index of the tensor that owns the storage of `tensor`.
  int storage_of(int tensor) const { return tensors.at(tensor).view_of.value_or(tensor); }
  /// The index of an output's tensor. Throws `Error`, with the nearest name, for an unknown name.
  int output_named(std::string_view wanted) const;
  /// Like `output_named`, but finds any tensor.
  int tensor_named(std::string_view wanted) const;
};

/// One line, such as "PAD out0 bf16[16, 16] <- in0 bf16[8, 16] at [0, 0], fill 0".
std::string describe(const MicroOp& op, const Kernel& kernel, const Program& program);

}  // namespace tilelab
