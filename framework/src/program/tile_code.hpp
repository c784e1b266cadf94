// The bodies of a kernel's loops, whose boxes move with the loops' indices, and the runs in which readers get them.
#pragma once

#include <array>
#include <functional>
#include <tilelab/program.hpp>
#include <vector>

namespace tilelab::internal {

/// The loops' indices: how far a tile lies from the first one of its body, on each axis of the iteration space. Two
/// more entries follow: which part of a split reduction it belongs to, and one that is always zero.
using TileOffset = std::array<int64_t, max_rank + 2>;
inline constexpr std::uint8_t part_entry = max_rank;
inline constexpr std::uint8_t zero_entry = max_rank + 1;

/// How one axis of a box moves with the tile: by an entry of `TileOffset`, times `scale`, over `divisor`. The tiles of
/// a class lie so far apart that the division is exact.
struct AxisOffset {
  std::uint8_t entry = zero_entry;
  int64_t scale = 1;
  int64_t divisor = 1;

  int64_t of(int64_t offset) const { return divisor == 1 ? offset * scale : offset * scale / divisor; }
  friend bool operator==(const AxisOffset&, const AxisOffset&) = default;
};

using OffsetMap = std::array<AxisOffset, max_rank>;
inline constexpr OffsetMap fixed_box{};

inline Dims moved(Dims origin, const OffsetMap& offset_map, const TileOffset& offset) {
  for (int axis = 0; axis < origin.rank(); ++axis) origin[axis] += offset_map[axis].of(offset[offset_map[axis].entry]);
  return origin;
}

/// Whether every element of a view lies in the first `bytes` of its buffer. Any offset and strides are safe to pass.
bool fits_buffer(const View& view, int64_t bytes);

/// A body, or all the micro-ops of one tile. Their views name logical buffers: see `KernelLoops::placements`.
struct TileCode {
  std::vector<MicroOp> ops{};
  std::vector<OffsetMap> offset_maps{};  // one per op
  std::optional<Dims> origin{};
  /// Only a body of a literal list has a core of its own.
  int core = 0;
  /// Each op's line in a program file, or none.
  std::vector<int64_t> lines{};
  /// Where lowering cuts a tile into bodies. The ops before this load what is the same for all tiles.
  int prologue_end = 0;
  /// In a reduction, the ops from `prologue_end` to `body_begin` begin an accumulator, and those from `body_end` finish
  /// it.
  int body_begin = 0;
  int body_end = 0;

  /// Some of the micro-ops as a body, for the tile at `place`.
  TileCode part(int from, int to, const std::optional<Dims>& place) const {
    return {{ops.begin() + from, ops.begin() + to}, {offset_maps.begin() + from, offset_maps.begin() + to}, place};
  }
  int64_t line_of(int op) const { return lines.empty() ? 0 : lines[op]; }
};

/// Some of a tile's micro-ops.
struct OpRange {
  const TileCode* code = nullptr;
  int first_op = 0;
  int end_op = 0;
  int core = 0;
  /// Whether the micro-ops are a tile of a loop, and not code that runs before or after tiles.
  bool is_tile = false;
};

/// Neighbouring tiles on one core that share their code.
struct TileRun : OpRange {
  /// Equal for runs with the same code, so that a reader can keep what it derived. -1 if the code is transient.
  int code_id = -1;
  int64_t count = 1;
  TileOffset offset{};  // of the first tile
  /// Each further tile adds `stride` to this entry of `offset`, and takes the next buffer slot.
  int axis = zero_entry;
  int64_t stride = 0;
  int slot = 0;

  TileOffset offset_of(int64_t tile) const {
    TileOffset result = offset;
    result[axis] += tile * stride;
    return result;
  }
};

/// All the tiles of a kernel that share their code.
struct TileClass : OpRange {
  int64_t count = 1;
  /// The tiles' offsets range from zero to `reach`.
  TileOffset reach{};
  /// The distance between neighbouring tiles.
  TileOffset step{};
  /// The class's index among the kernel's bodies.
  int64_t id = 0;
};

/// All the rounds of a loop on one core.
struct WholeLoop {
  /// The code ids of the loop's bodies.
  int first_code = 0;
  int end_code = 0;
  /// Tells apart nested loops that have the same bodies.
  const void* loop = nullptr;
  int core = 0;
  int slot = 0;
  TileOffset offset{};
};

class RunReader {
 public:
  RunReader() = default;
  RunReader(const RunReader&) = delete;
  RunReader& operator=(const RunReader&) = delete;
  virtual ~RunReader() = default;
  /// Returns false to end the walk.
  virtual bool read(const TileRun& run) = 0;
  /// `walk` reads the loop's runs. A reader that knows what they would do needn't call it.
  virtual bool read_loop(const WholeLoop& /*whole*/, const std::function<bool()>& walk) { return walk(); }
};

/// Reads runs with a function.
template <typename Read>
class ReadWith final : public RunReader {
 public:
  explicit ReadWith(Read read) : read_(std::move(read)) {}
  bool read(const TileRun& run) override { return read_(run); }

 private:
  Read read_;
};

}  // namespace tilelab::internal
