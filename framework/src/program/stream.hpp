// A kernel's micro-ops as runs of like tiles, made again for each reader. docs/architecture.md has a picture.
#pragma once

#include <array>
#include <functional>
#include <tilelab/program.hpp>
#include <vector>

namespace tilelab::internal {

/// How far a tile lies from the one whose code it reuses, on each axis of the iteration space. Two more entries
/// follow: which part of a split reduction it belongs to, and one that is always zero.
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

/// The micro-ops of one tile. Their views name logical buffers: see `MicroOpStream::placements`.
struct TileCode {
  std::vector<MicroOp> ops;
  std::vector<OffsetMap> offset_maps;  // one per op
  std::optional<Dims> origin;
  /// The ops before this load what is the same for all tiles. A core runs them once, and every class has the same.
  int prologue_end = 0;
  /// In a reduction, the ops from there to the body begin an accumulator, and those after it finish one.
  int body_begin = 0;
  int body_end = 0;
};

/// Some of a tile's micro-ops.
struct OpRange {
  const TileCode* code = nullptr;
  int first_op = 0;
  int end_op = 0;
  int64_t line = 0;  // in a program file
  int core = 0;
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
  /// Their offsets range from zero to this.
  TileOffset reach{};
  /// How far apart they lie.
  TileOffset step{};
  /// Its place among the classes of a lowered kernel.
  int64_t id = 0;
};

class RunReader {
 public:
  RunReader() = default;
  RunReader(const RunReader&) = delete;
  RunReader& operator=(const RunReader&) = delete;
  virtual ~RunReader() = default;
  /// Returns false to end the walk.
  virtual bool read(const TileRun& run) = 0;
};

/// Where a logical buffer lies in `Kernel::ub`.
struct Placement {
  int first = 0;
  int slot_stride = 0;  // 1 if each slot has its own copy

  int in_slot(int slot) const { return first + slot_stride * slot; }
};

/// A kernel's micro-ops, made on demand.
class MicroOpStream {
 public:
  MicroOpStream() = default;
  MicroOpStream(const MicroOpStream&) = delete;
  MicroOpStream& operator=(const MicroOpStream&) = delete;
  virtual ~MicroOpStream() = default;

  /// Walks that are independent, so that threads may take one each. No core is in two of them.
  virtual int walks() const { return 1; }
  /// Returns false if the reader ended it.
  virtual bool walk(int walk_index, RunReader& reader) const = 0;
  /// Covers every micro-op of every walk, without visiting each.
  virtual void for_each_class(const std::function<void(const TileClass&)>& visit) const = 0;

  /// Empty if the views index `Kernel::ub` directly.
  virtual std::span<const Placement> placements() const { return {}; }
  virtual int slots() const { return 1; }
  /// The code ids of its runs are below this.
  virtual int codes() const { return 0; }
  /// The iteration space that the tiles cover, if there is one.
  virtual std::optional<Shape> space() const { return std::nullopt; }
  /// The most elements that the graph op `source` must compute under any schedule; it may compute some twice.
  virtual int64_t needed_elements(int /*source*/) const { return INT64_MAX; }
  /// If `tensor` holds partial results, the bytes of the result that they stand for.
  virtual std::optional<int64_t> needed_result_bytes(int /*tensor*/) const { return std::nullopt; }
  /// It merges partial results, so another schedule would not have it at all.
  virtual bool is_avoidable() const { return false; }
  /// The file that it reads, or nothing.
  virtual std::string file() const { return {}; }

  Placement placement(int buffer) const { return placements().empty() ? Placement{buffer, 0} : placements()[buffer]; }
  /// Micro-op `op` of the run's tile `tile`, with its real box and buffers.
  Instruction instruction(const TileRun& run, int64_t tile, int op) const;
};

/// A stream of instructions that are listed one by one.
class ListedStream : public MicroOpStream {
 public:
  bool walk(int walk_index, RunReader& reader) const final;
  void for_each_class(const std::function<void(const TileClass&)>& visit) const final;

 protected:
  /// Returns false if `visit` did.
  virtual bool list(const std::function<bool(const Instruction&)>& visit) const = 0;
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
