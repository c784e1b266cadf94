// The JSON Schema of experiment files.
#pragma once

#include <string>
#include <tilelab/registry.hpp>

namespace tilelab::internal {

/// A JSON Schema of experiment files with these operators, for editors. It knows the usual spellings only.
std::string experiment_schema(const Registry& operators);

}  // namespace tilelab::internal
