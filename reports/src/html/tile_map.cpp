// The page's map of which kind of tile lies where.
#include "html/tile_map.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "html/page.hpp"
#include "isa/opcodes.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

Json opcode_names(const std::set<Opcode>& kind) {
  Json::array_t names;
  for (const Opcode opcode : kind) names.emplace_back(to_string(opcode));
  return names;
}

}  // namespace

TileMap::TileMap(const Shape& space, const Shape& tile, int64_t most_cells)
    : space_(space), tile_(tile), block_(Dims::filled(space.rank(), 1)) {
  for (int axis = 0; axis < space.rank(); ++axis) grid_.push_back(ceil_div(space[axis], tile[axis]));
  while (volume(grid_) > most_cells) {
    const auto longest = static_cast<int>(std::ranges::max_element(grid_) - grid_.begin());
    block_[longest] *= 2;
    grid_[longest] = ceil_div(grid_[longest], int64_t{2});
  }
  cells_.resize(volume(grid_));
}

void TileMap::add(const Instruction& instruction) {
  if (!instruction.tile || !Box::whole(space_).contains(*instruction.tile)) return;
  Visit& visit = open_.try_emplace(instruction.core, Visit{*instruction.tile, {}, instruction.core}).first->second;
  if (visit.origin != *instruction.tile) {
    place(visit);
    visit = {*instruction.tile, {}, instruction.core};
  }
  if (!is_transfer(instruction.op.opcode)) visit.kind.insert(instruction.op.opcode);
}

void TileMap::place(const Visit& visit) {
  int64_t index = 0;
  for (int axis = 0; axis < grid_.rank(); ++axis)
    index = index * grid_[axis] + visit.origin[axis] / tile_[axis] / block_[axis];
  ++counts_[visit.kind];
  cells_[index].try_emplace(visit.kind, visit.core);
}

Json TileMap::finish() {
  for (const auto& entry : open_) place(entry.second);
  Json::array_t kinds;
  std::map<Kind, int64_t> numbers;  // from 1, as 0 is an empty cell
  for (const auto& [kind, count] : counts_) {
    kinds.emplace_back(Json{{"opcodes", opcode_names(kind)}, {"count", count}});
    numbers[kind] = std::ssize(kinds);
  }
  std::string cell_kinds;
  std::string cell_cores;
  for (const Cell& cell : cells_) {
    const auto rarest = std::ranges::min_element(cell, {}, [&](const auto& entry) { return counts_.at(entry.first); });
    pack(cell_kinds, cell.empty() ? 0 : numbers.at(rarest->first), 2);
    pack(cell_cores, cell.empty() ? 0 : rarest->second, 2);
  }
  return {{"space", space_}, {"block", block_},     {"grid", grid_},
          {"kinds", kinds},  {"cells", cell_kinds}, {"cores", cell_cores}};
}

}  // namespace tilelab::internal
