// Tracks written bytes, so that a read of an unwritten byte can fault.
#pragma once

#include <tilelab/micro_op.hpp>
#include <tilelab/tensor_type.hpp>
#include <vector>

namespace tilelab::internal {

/// Which bytes of a memory have been written. Each flag takes a whole byte, so that threads may mark neighbouring
/// bytes.
class WrittenBytes {
 public:
  WrittenBytes() = default;
  explicit WrittenBytes(int64_t bytes, bool written = false) : flags_(bytes, written ? 1 : 0) {}

  bool tracks() const { return !flags_.empty(); }
  void unmark(int64_t from, int64_t to) { std::fill(flags_.begin() + from, flags_.begin() + to, 0); }

  /// A view of the UB buffer that starts at byte `base`.
  void mark(int64_t base, const View& view);
  bool covers(int64_t base, const View& view) const;

  /// A box of the tensor that this memory stores.
  void mark(const TensorType& type, const Box& box);
  bool covers(const TensorType& type, const Box& box) const;

 private:
  std::vector<unsigned char> flags_;
};

}  // namespace tilelab::internal
