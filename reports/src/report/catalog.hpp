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
/// What each key of a machine file means.
std::string machine_keys_text();

}  // namespace tilelab::internal
