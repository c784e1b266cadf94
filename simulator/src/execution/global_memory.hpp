// The tensors of a running program, and when each exists.
#pragma once

#include <tilelab/simulate.hpp>

#include "analysis/written_bytes.hpp"
#include "timing/kernel_totals.hpp"

namespace tilelab::internal {

/// When each tensor's storage must exist. Entry k of each list is for the moment after k kernels have run.
struct Lifetimes {
  Lifetimes(const Program& program, const std::vector<KernelTotals>& all_totals, bool verify);

  std::vector<std::vector<int>> born;
  std::vector<std::vector<int>> dead;
  /// By kernel, the tensors of indices that it reads.
  std::vector<std::vector<int>> indices;
  /// By tensor, whether a verifying run must know which of its bytes were written.
  std::vector<bool> tracked;
};

/// Simulated global memory. An intermediate exists only from the kernel that writes it to its last use.
class GlobalMemory {
 public:
  GlobalMemory(const Program& program, const Tensors& inputs, Lifetimes lifetimes);

  /// Frees what was last needed after `kernels_run` kernels, and allocates what the next kernel needs. Throws `Error`
  /// if that kernel would read an index out of range.
  void advance(int kernels_run);

  std::byte* bytes(int tensor) const { return slots_[program_.storage_of(tensor)].bytes; }
  WrittenBytes& written(int tensor) { return slots_[program_.storage_of(tensor)].written; }
  /// Whether it is known that some logical element was never written.
  bool is_left_unwritten(int tensor) const;
  Tensor tensor(int tensor) const;

 private:
  struct Slot {
    std::optional<Tensor> tensor;
    std::byte* bytes = nullptr;
    WrittenBytes written;
  };

  void place_inputs(const Tensors& inputs);
  void check_indices(int indices) const;

  const Program& program_;
  Lifetimes lifetimes_;
  std::vector<Slot> slots_;
};

}  // namespace tilelab::internal
