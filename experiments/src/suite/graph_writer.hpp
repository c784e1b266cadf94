// Writes a function as the inputs, ops and outputs of an experiment file.
#pragma once

#include <tilelab/function.hpp>

#include "support/json.hpp"

namespace tilelab::internal {

/// The JSON that `read_graph` reads back. Throws `Error` if an output has an input's name but is not that input.
Json function_json(const Function& function);
Json schedule_json(const Schedule& schedule);

/// A text that is equal for functions that differ only in names.
std::string fingerprint(const Function& function);

std::vector<std::string> output_names(const Function& function);

}  // namespace tilelab::internal
