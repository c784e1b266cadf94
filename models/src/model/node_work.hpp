// What one node of a model does, read from its experiment.
#pragma once

#include <tilelab/model.hpp>

#include "suite/experiment.hpp"

namespace tilelab::internal {

/// As `run` would read it. Throws `Error` where it would refuse.
WrittenGraph read_node(Json experiment, const Registry& operators);

/// Makes a timed node free if it moves no element, or leaves it out if its experiment is refused. A free node's
/// experiment becomes one `reshape`.
void settle(ModelNode& node, const Registry& operators);

/// Whether the op pads or rearranges, and computes nothing.
bool moves_data(std::string_view op);

}  // namespace tilelab::internal
