// Reads attributes, shapes and schedules from an experiment file.
#pragma once

#include <tilelab/attribute.hpp>
#include <tilelab/schedule.hpp>

#include "support/json_reader.hpp"

namespace tilelab::internal {

/// A flat list of integers and symbols.
DimList read_dim_list(const Field& field);
/// Checks only the JSON type. Whether the value suits the operator is for `call` to say.
Attribute read_attribute(const Field& field, AttributeType type);
Schedule read_schedule(const Field& field, bool may_have_parts = false);

}  // namespace tilelab::internal
