// Guesses, without expanding a tile, how fast its best schedule could be.
#pragma once

#include <map>

#include "schedule/search.hpp"

namespace tilelab::internal {

/// Expanding a tile and timing it take far longer than a forecast, so the default schedule's search asks here first.
/// Unlike `Bound`, a forecast may be wrong, and `tune` doesn't use it.
///
/// A transfer is priced from its box. Vector work and room in the UB are scaled from *kin*: tiles that were expanded,
/// and have the same rows, so that their code differs only in how many rows it handles.
class Forecast {
 public:
  Forecast(const Group& group, const Setting& setting);

  void learn(const Tiling& tiling);
  /// The cycles of the tile's best schedule, erring low. Infinite if the tile is unlikely to fit the UB.
  double cycles(const Shape& tile) const { return cycles(demand_of(tile)); }
  /// Whether the tile may be noticeably faster than `rival`, and than its kin of the same size.
  bool may_beat(const Shape& tile, int64_t rival) const;

 private:
  /// A tensor that the kernel loads or stores.
  struct Stream {
    TensorType type;
    Storage storage;
    /// Without an exact map, only the bytes are known.
    std::optional<IndexMap> map;
    Transfer transfer;
    int64_t bytes = 0;
  };

  /// What all the tiles ask of the machine, in cycles.
  struct Demand {
    double memory = 0;
    double loads = 0;
    double vector = 0;
    double stores = 0;
    double load_latency = 0;
    double store_latency = 0;
    int64_t tiles = 1;
    /// Whether all tiles have the full shape.
    bool is_even = true;
    bool fits = true;
  };

  struct Kin {
    Shape tile;
    int64_t tiles = 0;
    /// The size of the buffers that grow with the tile.
    double ub_bytes = 0;
    /// The vector pipe's cycles: for starting one tile's micro-ops, and for the rest of all the tiles.
    double startup = 0;
    double work = 0;
  };

  void find_streams(const Tiling& tiling);
  std::vector<int64_t> rows_of(const Shape& tile) const;
  std::span<const Kin> kin_of(const Shape& tile) const;
  void add_transfers(const Stream& stream, const TileGrid& grid, Demand& demand) const;
  bool is_long(const Demand& demand) const;
  Demand demand_of(const Shape& tile) const;
  double cycles(const Demand& demand) const;

  const Group& group_;
  const Setting& setting_;
  /// Kin have the same extents on these axes. Set by the first tiling, which a search with a given tile never shows.
  AxisSet row_axes_;
  std::vector<Stream> streams_;
  /// Set with the streams, by the first tiling.
  std::optional<MemoryShare> memory_;
  /// By the extents on `row_axes_`.
  std::map<std::vector<int64_t>, std::vector<Kin>> kin_;
};

}  // namespace tilelab::internal
