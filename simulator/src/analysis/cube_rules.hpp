// The layouts and alignments that a cube core's pipes need.
#pragma once

#include <string>
#include <tilelab/program.hpp>

namespace tilelab::internal {

/// The rule that an operand in one of a cube core's memories breaks, as a sentence without its full stop, or nothing.
std::string fractal_violation(const MicroOp& op, const View& view, const UbBuffer& buffer);

}  // namespace tilelab::internal
