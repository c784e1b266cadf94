// The lists of operators and machines, as text and JSON.
#pragma once

#include <string>
#include <tilelab/registry.hpp>

namespace tilelab::internal {

std::string attribute_type_name(AttributeType type);
std::string operators_text(const Registry& operators);

/// The built-in machines.
std::string machines_text();
std::string machines_json();

}  // namespace tilelab::internal
