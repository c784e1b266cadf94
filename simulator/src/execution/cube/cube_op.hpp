// Executes a micro-op on matrices, or a store from L0C that converts.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "execution/vector/vector_op.hpp"
#include "tensor/storage.hpp"
#include "tensor/strided_copy.hpp"

namespace tilelab::internal {

/// A cube micro-op, planned once and run many times. Its operands pass through dense rows on the host.
class CubeOp {
 public:
  /// `op` has passed `validate`.
  explicit CubeOp(const MicroOp& op);

  /// Each pointer is to index zero of its view.
  void run(std::byte* dst, const std::byte* a, const std::byte* b) const;
  void transfer(const Storage& storage, std::byte* global, const Box& box, std::byte* local) const;

 private:
  /// Reads a view into dense elements of `dtype`, in the order of its axes.
  class Unpacking {
   public:
    Unpacking(const View& view, DType dtype);
    /// The result lasts until the next call with that `turn`, on this thread.
    std::byte* operator()(const std::byte* source, std::size_t turn) const;

   private:
    int64_t elements_;
    int source_size_;
    int size_;
    StridedCopy gather_;
    std::optional<VectorOp> cast_;
  };

  void plan_patches();
  void multiply(std::byte* dst, const std::byte* a, const std::byte* b) const;
  /// Room for the rows of `dst`, with zeros in the padding.
  std::byte* rows_of_result() const;

  MicroOp op_;
  std::optional<Unpacking> a_;
  std::optional<Unpacking> b_;
  /// Copies into `dst` from dense rows, or straight from `a` if `a` has the same fractals.
  StridedCopy pack_;
  StridedCopy crop_;
  std::optional<VectorOp> relu_;
  /// For each block of an `IMG2COL`'s rows, its offset in the image in bytes, or -1 for zeros.
  std::vector<int64_t> blocks_;
};

}  // namespace tilelab::internal
