// The registry of built-in operators.
#pragma once

#include <tilelab/function.hpp>
#include <tilelab/registry.hpp>

namespace tilelab {

/// The built-in operators. Copy it to add your own.
const Registry& builtin_operators();

}  // namespace tilelab
