// Reads attributes, shapes and schedules from an experiment file.
#include "suite/attribute_reader.hpp"

#include "machine/machine_model.hpp"

namespace tilelab::internal {
namespace {

Dim read_dim(const Field& field) { return field.is_string() ? Dim(field.string()) : Dim(field.integer()); }

DimList read_flat_or_pairs(const Field& field) {
  const std::vector<Field> items = field.items();
  if (items.empty() || !items.front().is_list()) return read_dim_list(field);

  DimList list;
  list.paired = true;
  for (const Field& pair : items) {
    if (!pair.is_list() || pair.items().size() != 2) pair.expected("a pair such as [1, 2]");
    for (const Field& entry : pair.items()) list.entries.push_back(read_dim(entry));
  }
  return list;
}

}  // namespace

DimList read_dim_list(const Field& field) {
  DimList list;
  for (const Field& entry : field.items()) list.entries.push_back(read_dim(entry));
  return list;
}

Attribute read_attribute(const Field& field, AttributeType type) {
  switch (type) {
    case AttributeType::boolean:
      return field.boolean();
    case AttributeType::integer:
      return field.integer();
    case AttributeType::integers:
      return read_dim_list(field);
    case AttributeType::integers_or_pairs:
      return read_flat_or_pairs(field);
    case AttributeType::number:
      return field.scalar();
    case AttributeType::choice:
      return field.string();
    case AttributeType::dtype:
      return field.parsed(parse_dtype);
  }
  throw InternalError("an attribute has no known type");
}

Schedule read_schedule(const Field& field, bool may_have_parts) {
  std::vector<std::string> keys = {"tile", "cores", "buffers", "fuse"};
  if (may_have_parts) keys.emplace_back("parts");
  field.allow_only(keys);
  Schedule schedule;
  if (const auto tile = field.find("tile")) schedule.tile = tile->integers();
  if (const auto cores = field.find("cores")) schedule.cores = cores->small_integer(1, max_cores);
  if (const auto buffers = field.find("buffers")) schedule.buffers = buffers->small_integer(1, max_buffers);
  if (const auto fuse = field.find("fuse")) schedule.fuse = fuse->boolean();
  return schedule;
}

}  // namespace tilelab::internal
