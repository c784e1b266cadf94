// Plans the loops of an elementwise micro-op over any views.
#pragma once

#include <array>
#include <optional>
#include <tilelab/micro_op.hpp>

#include "execution/vector/routines.hpp"
#include "tensor/strided_copy.hpp"

namespace tilelab::internal {

/// An elementwise micro-op whose operands are each one dense run.
struct FlatMap {
  MapRoutine routine = nullptr;
  int64_t elements = 0;
  /// Bytes per element of the result and of each source. A size of 0 for the second source stands for `number`.
  std::array<int, 3> sizes{};
  Bits number = 0;
};

/// A cast, unary or binary micro-op. Long dense rows go straight to a routine. Anything else is gathered into dense
/// chunks on the stack first, so the same routine computes an element wherever it lies.
class ElementwisePlan {
 public:
  explicit ElementwisePlan(const MicroOp& op);

  void operator()(std::byte* dst, const std::byte* a, const std::byte* b) const;
  std::optional<FlatMap> flat() const;

 private:
  enum Operand : std::uint8_t { result, first, second, operand_count };
  using Nest = LoopNest<operand_count>;

  /// A part of the two innermost loops. An operand has no copy if the routine can use it where it is.
  struct Chunk {
    int64_t elements = 0;
    std::array<std::optional<StridedCopy>, operand_count> copies;
  };

  void choose_routines(const MicroOp& op, SecondOperand kind);
  void plan_chunks();
  void plan_chunk(Chunk& chunk, int64_t rows, int64_t columns) const;
  void run_chunks(std::byte* dst, const std::byte* a, const std::byte* b) const;
  void run_chunk(const Chunk& chunk, std::byte* dst, const std::byte* a, const std::byte* b) const;

  Nest nest_;
  /// Bytes per element, or 0 for an operand that is no view.
  std::array<int, operand_count> sizes_;
  Bits number_;
  MapRoutine routine_ = nullptr;
  /// The second half of a cast that goes through fp32.
  MapRoutine from_fp32_ = nullptr;
  /// Set if the routine runs on the views themselves.
  std::optional<MapRows> direct_;
  int64_t chunk_rows_ = 1;
  int64_t chunk_columns_ = 1;
  Chunk whole_chunk_;
  Chunk cut_chunk_;
};

}  // namespace tilelab::internal
