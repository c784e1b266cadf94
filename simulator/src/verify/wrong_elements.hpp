// The comparison behind verification and `compare`.
#pragma once

#include <tilelab/mismatch.hpp>
#include <tilelab/program.hpp>
#include <tilelab/tensor.hpp>

namespace tilelab::internal {

struct Dump;

/// Whether an element, whose bits differ from those expected, may stand. Its position counts in row-major order.
using IsTolerated = std::function<bool(int64_t position, Bits got, Bits expected)>;

/// Compares two row-major tensors without slack that stand for `tensor` of the program, and finds the tiles that wrote
/// the wrong elements. If `expected` comes from a `dump`, an element that had to be rounded differs too.
std::optional<Mismatch> find_mismatch(const Program& program, int tensor, const Tensor& got, const Tensor& expected,
                                      const IsTolerated& is_tolerated, const Dump* dump = nullptr);

/// As `compare`, at the dump's own precision. `tolerance.ulp` still counts steps of the output's dtype.
std::optional<Mismatch> compare_with_dump(const Program& program, const std::string& name, const Tensor& got,
                                          const Dump& dump, const Tolerance& tolerance);

}  // namespace tilelab::internal
