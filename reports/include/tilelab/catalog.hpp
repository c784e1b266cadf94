// The list of operators.
#pragma once

#include <string>
#include <tilelab/registry.hpp>

namespace tilelab {

/// The document that `tilelab ops --json` prints.
std::string to_json(const Registry& operators);

}  // namespace tilelab
