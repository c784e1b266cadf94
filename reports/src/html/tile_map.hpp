// The page's map of which kind of tile lies where.
#pragma once

#include <map>
#include <set>
#include <tilelab/program.hpp>

#include "support/json.hpp"

namespace tilelab::internal {

/// A kernel's tiles by kind, which is the set of vector opcodes that a tile uses. If the tiles outnumber the cells, a
/// cell stands for a block of tiles, and shows the block's rarest kind in the kernel, so that edges stay visible.
class TileMap {
 public:
  TileMap(const Shape& space, const Shape& tile, int64_t most_cells);

  void add(const Instruction& instruction);
  Json finish();

 private:
  using Kind = std::set<Opcode>;  // the vector opcodes of a tile
  struct Visit {
    Dims origin;
    Kind kind{};
    int core = 0;
  };
  using Cell = std::map<Kind, int>;  // each kind in the cell, and a core that ran it

  void place(const Visit& visit);

  Shape space_;
  Shape tile_;
  Shape block_;  // tiles per cell
  Shape grid_;   // cells
  std::vector<Cell> cells_;
  std::map<int, Visit> open_;  // the tile that each core is working on
  std::map<Kind, int64_t> counts_;
};

}  // namespace tilelab::internal
