// Moves a kernel's bytes through the UB and global memory.
#pragma once

#include <map>

#include "execution/cube/cube_op.hpp"
#include "execution/global_memory.hpp"
#include "execution/prefetch.hpp"
#include "execution/vector/chain.hpp"
#include "execution/vector/vector_op.hpp"
#include "program/code_cache.hpp"
#include "program/moving_address.hpp"
#include "tensor/strided_copy.hpp"

namespace tilelab::internal {

/// The reader that moves the data. Each host thread has its own, for its own cores.
class Executor final : public RunReader {
 public:
  /// With `check_reads`, reading bytes that were never written is a fault.
  Executor(const Program& program, int kernel, GlobalMemory& memory, bool check_reads);

  /// Lets `read` take single micro-ops of a body, which may otherwise run in a chain. Must precede the first run.
  void keep_micro_ops_apart() { makes_chains_ = false; }
  bool read(const TileRun& run) override;

  /// The UB of the core that ran last.
  std::span<const std::byte> ub() const { return {ub_->bytes.get(), static_cast<std::size_t>(addresses_.back())}; }

 private:
  struct UnifiedBuffer {
    int core = -1;
    /// Counts the cores that have used this memory.
    int generation = 0;
    /// Aligned to the host's cache lines, or each of the host's widest vectors would span two lines.
    std::shared_ptr<std::byte> bytes;
    WrittenBytes written;
  };

  /// A micro-op, a chain of them, or one of the boxes that a pad fills or copies.
  struct Action {
    enum class Kind : std::uint8_t {
      load,
      store,
      copy,
      fill,
      compute,
      chain,
      load_pieces,
      store_pieces,
      indexed,
      cube
    };

    Kind kind = Kind::copy;
    int op = 0;
    BySlot dst{}, a{}, b{}, c{};
    int64_t address = 0;
    int64_t address_stride = 0;
    Bits value = 0;
    StridedCopy copy;
    MovingAddress moving;
    PrefetchPlan prefetch;
    BandPrefetch* bands = nullptr;
    /// The elements by which the action advances the prefetching when it ends, unless it does so as it goes.
    int64_t work = 0;
    Storage storage;
    std::optional<VectorOp> compute;
    Chain chain;
    std::shared_ptr<const CubeOp> cube;
  };

  struct Code {
    std::vector<Action> actions;
    /// Where each micro-op's actions start, and where the last one's end.
    std::vector<int> first_action;
    PacedPrefetch prefetch;
    /// By micro-op and slot, the UB generation in which its operands were found written. They stay written for that
    /// generation.
    std::vector<std::array<int, max_buffers>> checked_in;
    bool touches_tracked_tensor = false;
  };

  void enter_core(int core);
  BySlot ub_pointers(const View& view) const;
  void derive(const TileCode& tile_code, Code& code);
  void derive_transfer(const MicroOp& op, const OffsetMap& offset_map, Action& action);
  static bool join_chain(Code& code);
  void derive_pad(const MicroOp& op, int index, Code& code) const;
  Action fill_action(const View& dst, Bits value, int op) const;
  Action copy_action(const View& dst, const View& source, int op) const;
  void check_reads(const TileRun& run, Code& code);
  void check_ub(const Instruction& instruction);
  void check_global(const Instruction& instruction);
  static void copy_rows(const Action& action, PacedPrefetch& prefetch, std::byte* dst, const std::byte* source);
  static void run_on_cube(const TileRun& run, int64_t tile, int slot, const Action& action);
  static void run_action(const TileRun& run, int64_t tile, int slot, const Action& action, PacedPrefetch& prefetch);

  const Program& program_;
  int kernel_index_;
  const Kernel& kernel_;
  /// By buffer, where it lies among the bytes of a core's memories.
  std::vector<int64_t> addresses_;
  GlobalMemory& memory_;
  bool check_reads_;
  bool makes_chains_ = true;
  /// A single UB that the cores use in turn, if each core has a walk of its own. Otherwise one UB per core.
  std::vector<UnifiedBuffer> ubs_;
  UnifiedBuffer* ub_ = nullptr;
  CodeCache<Code> cache_;
  /// By tensor.
  std::map<int, BandPrefetch> bands_;
};

}  // namespace tilelab::internal
