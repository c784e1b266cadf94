// The registry of built-in operators.
#pragma once

#include <tilelab/function.hpp>
#include <tilelab/registry.hpp>

namespace tilelab {

/// The built-in operators. Copy the registry to add your own.
const Registry& builtin_operators();

}  // namespace tilelab
