// The comparison behind verification and `compare`.
#pragma once

#include <tilelab/mismatch.hpp>
#include <tilelab/program.hpp>
#include <tilelab/tensor.hpp>

namespace tilelab::internal {

/// Whether an element, whose bits differ from those expected, may stand. Its position counts in row-major order.
using IsTolerated = std::function<bool(int64_t position, WideBits got, WideBits expected)>;

/// Compares two row-major tensors without slack that stand for `tensor` of the program, and finds who wrote what is
/// wrong.
std::optional<Mismatch> find_mismatch(const Program& program, int tensor, const Tensor& got, const Tensor& expected,
                                      const IsTolerated& is_tolerated, bool against_dump = false);

}  // namespace tilelab::internal
