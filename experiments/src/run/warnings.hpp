// Warnings about a case that runs, but was probably not meant or proves little.
#pragma once

#include <tilelab/simulate.hpp>

#include "suite/experiment.hpp"

namespace tilelab::internal {

std::vector<std::string> machine_warnings(const Machine& machine);

/// The warnings that need no data: the program's own, its machine's, and one for the ops that no output needs.
/// `experiment` is what the program was lowered from, or null.
std::vector<std::string> program_warnings(const Program& program, const Experiment* experiment);

/// A warning for each output whose computed elements are mostly NaN. A fill value, or an input's element that was only
/// moved, doesn't count as computed.
std::vector<std::string> nan_warnings(const Program& program, const Experiment* experiment, const Tensors& inputs,
                                      const Tensors& outputs);

}  // namespace tilelab::internal
