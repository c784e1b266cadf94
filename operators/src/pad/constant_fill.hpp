// One tile of an input with a constant all around.
#pragma once

#include <tilelab/operation.hpp>

namespace tilelab {

/// An input placed in its result, with a constant all around. `pad` and `fillpad` are both built on this fill.
struct ConstantFill {
  /// Where the input lies, in the result's coordinates. A crop makes it stick out.
  Box placed;
  DType dtype;
  Bits value;
  /// The opcode for a tile that straddles the input's edge.
  Opcode edge;

  Access access() const;
  /// The part of `tile` that lies over the input, in input coordinates. Empty if the tile is all padding.
  Box source_of(const Box& tile) const { return access().box(tile, placed.shape); }
  /// The one vector micro-op that makes `tile` in `dst`. `source` holds `source_of(tile)`, unless that is empty.
  void emit(Tile& emitter, const View& dst, const Box& tile, const View& source) const;
  View expand(Tile& tile) const;

  /// Sets the expansion, the access and the cuts.
  void describe(Operation& operation) const;
};

}  // namespace tilelab
