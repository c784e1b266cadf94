// Writes a function as the inputs, ops and outputs of an experiment file.
#pragma once

#include <tilelab/function.hpp>

#include "support/json.hpp"

namespace tilelab::internal {

/// `read_graph` reads it back. Throws `Error` if an output has the name of an input that it isn't.
Json function_json(const Function& function);
Json schedule_json(const Schedule& schedule);

/// The same text for functions that differ only in names.
std::string fingerprint(const Function& function);

std::vector<std::string> output_names(const Function& function);

}  // namespace tilelab::internal
