// Properties of a kernel's group of ops, for the passes.
#include "lowering/group.hpp"

#include <algorithm>
#include <utility>

#include "lowering/tile_grid.hpp"
#include "tensor/boxes.hpp"

namespace tilelab::internal {

IndexMap tile_map(const Shape& space) {
  AxisSet still;
  for (int axis = 0; axis < space.rank(); ++axis) still[axis] = space[axis] == 1;
  return IndexMap::identity(space.rank(), still);
}

Group Group::of(std::shared_ptr<const Node> root, const Schedule& schedule) {
  const IndexMap use = tile_map(root->space());
  Group group{
      {{nullptr, {use}, use.then(root->result_map())}}, schedule, root->operation->whole_axes, root->can_alias()};
  group.members[0].node = std::move(root);
  return group;
}

Group Group::with_only(Node variant, int first_input, int result) const {
  std::vector<Input> own_inputs;
  variant.inputs.clear();
  for (const TensorType& type : variant.input_types) {
    const int input = variant.inputs.emplace_back(variant.inputs.size());
    own_inputs.push_back({input, first_input + input, type});
  }
  variant.id = static_cast<int>(own_inputs.size());
  Group group = of(std::make_shared<const Node>(std::move(variant)), {});
  group.members[0].tensor = result;
  std::tie(group.inputs, group.machine, group.tile_key) = std::tie(own_inputs, machine, tile_key);
  return group;
}

int Group::place_of(int node) const {
  const auto found = std::ranges::find(members, node, [](const Member& member) { return member.node->id; });
  return found == members.end() ? -1 : static_cast<int>(found - members.begin());
}

std::vector<int> Group::reads() const {
  std::vector<int> tensors(inputs.size());
  std::ranges::transform(inputs, tensors.begin(), &Input::tensor);
  return tensors;
}

std::vector<int> Group::writes() const {
  std::vector<int> tensors;
  for (const Member& member : members) {
    if (member.store) tensors.push_back(member.tensor);
  }
  return tensors;
}

Shape Group::free_space() const { return kept_shape(root().space(), whole); }

Shape Group::full_tile(Shape tile) const {
  for (int axis = 0; axis < tile.rank(); ++axis)
    tile[axis] = whole[axis] ? std::max<int64_t>(1, root().space()[axis]) : tile[axis];
  return tile;
}

bool Group::may_fit(const Shape& tile) const {
  return tile_bytes(tile) <= machine.ub_bytes() && TileGrid(root().space(), full_tile(tile), {}).tiles() <= max_tiles;
}

TensorType Group::type_of(int tensor) const {
  if (const auto input = std::ranges::find(inputs, tensor, &Input::tensor); input != inputs.end()) return input->type;
  const auto stored = std::ranges::find(members, tensor, &Member::tensor);
  return stored != members.end() ? stored->node->type : partials_type(2);
}

TensorType Group::partials_type(int64_t parts, std::size_t accumulator) const {
  Shape shape = root().space();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (reduced()[axis]) shape[axis] = std::exchange(parts, 1);
  }
  return {shape, root().operation->reduction->accumulator[accumulator]};
}

bool Group::uses_tile_layout() const {
  return std::ranges::any_of(inputs, [](const Input& input) { return input.type.layout() == Layout::tile; }) ||
         std::ranges::any_of(members, [](const Member& member) { return member.node->type.layout() == Layout::tile; });
}

bool Group::has_local_cuts() const {
  return std::ranges::any_of(members,
                             [](const Member& member) { return member.node->operation->cuts_within != nullptr; });
}

bool Group::is_irregular() const {
  return std::ranges::any_of(members, [](const Member& member) {
    const Operation& operation = *member.node->operation;
    return operation.access.empty() || operation.indexed_axes.any() ||
           std::ranges::any_of(operation.cuts, [](const Cuts& cuts) { return !cuts.irregular.empty(); });
  });
}

}  // namespace tilelab::internal
