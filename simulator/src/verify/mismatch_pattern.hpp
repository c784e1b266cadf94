// Says what a tensor's wrong elements have in common.
#pragma once

#include <tilelab/mismatch.hpp>

#include "verify/positions.hpp"

namespace tilelab::internal {

/// Which elements of a tensor are wrong.
struct WrongSet {
  Shape shape;
  /// One flag per element, in row-major order.
  std::vector<bool> flags{};
  /// Whether the expected values come from a dump, such as a chip's, and so are the side in doubt.
  bool against_dump = false;
  bool one_value = true;
  bool one_expected = true;
  bool one_step_off = true;
};

/// Finds the tiles and cores that wrote the wrong elements, and what they have in common.
void trace_mismatch(const Program& program, int tensor, const WrongSet& wrong, Mismatch& mismatch);

}  // namespace tilelab::internal
