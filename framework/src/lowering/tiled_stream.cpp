// Walks each core's tiles in runs that share their code.
#include "lowering/tiled_stream.hpp"

#include <tilelab/interruption.hpp>
#include <utility>

#include "lowering/tile_expander.hpp"

namespace tilelab::internal {
namespace {

/// Steps through consecutive tiles, and hands them to a reader in runs that share their code.
class TileCursor {
 public:
  TileCursor(const Tiling& tiling, int64_t position, int core, int slots, RunReader& reader)
      : tiling_(tiling),
        grid_(tiling.grid()),
        reader_(reader),
        slots_(slots),
        index_(grid_.index(position)),
        axes_(tiling.classes().axes()) {
    if (tiling.codes().empty()) expander_.emplace(tiling, tiling.buffers());
    places_[0].level = &tiling.classes().top();
    for (int depth = 0; depth < axes_.rank(); ++depth)
      enter(depth, places_[depth].level->segment_at(index_[axis_at(depth)]));
    run_.core = core;
    if (axes_.rank() > 0) {
      run_.axis = axis_at(axes_.rank() - 1);
      run_.stride = grid_.tile()[run_.axis];
    }
  }

  void set_part(int64_t part) { run_.offset[part_entry] = part; }

  /// The next `count` tiles, with or without the ops that begin and finish an accumulator.
  bool take(int64_t count, bool begins, bool finishes) {
    while (count > 0) {
      Interruption::check();
      run_.count = std::min(count, alike_ahead());
      find_code();
      if (!std::exchange(has_started_, true) && !run_prologue()) return false;
      run_.first_op = begins ? run_.code->prologue_end : run_.code->body_begin;
      run_.end_op = finishes ? static_cast<int>(run_.code->ops.size()) : run_.code->body_end;
      if (!reader_.read(run_)) return false;
      count -= run_.count;
      run_.slot =
          static_cast<int>(static_cast<std::uint32_t>(run_.slot + run_.count) % static_cast<std::uint32_t>(slots_));
      advance(run_.count);
    }
    return true;
  }

 private:
  bool run_prologue() {
    TileRun prologue = run_;
    prologue.count = 1;
    prologue.first_op = 0;
    prologue.end_op = run_.code->prologue_end;
    return prologue.end_op == 0 || reader_.read(prologue);
  }

  int axis_at(int depth) const { return static_cast<int>(axes_[depth]); }

  int64_t alike_ahead() const {
    if (axes_.rank() == 0) return 1;
    const Segment& segment = *places_[axes_.rank() - 1].segment;
    return segment.period > 1 ? 1 : segment.first + segment.count - index_[run_.axis];
  }

  void find_code() {
    if (expander_) {
      expander_->expand(grid_.box(index_), transient_);
      run_.code = &transient_;
    } else {
      run_.code_id = static_cast<int>(places_[axes_.rank()].first_id);
      run_.code = &tiling_.codes()[run_.code_id];
    }
  }

  /// Brings the offset and the next level up to date with the index on that level's axis, which lies in `segment`.
  void enter(int depth, const Segment* segment) {
    const int axis = axis_at(depth);
    Place& place = places_[depth];
    place.segment = segment;
    const int64_t inside = index_[axis] - segment->first;
    const int64_t residue = segment->period > 1 ? inside % segment->period : 0;
    places_[depth + 1].level = &place.level->under(segment->first_class + residue);
    places_[depth + 1].first_id = place.first_id + place.level->classes_before(segment->first_class + residue);
    run_.offset[axis] = expander_ ? 0 : (inside - residue) * grid_.tile()[axis];
  }

  void advance(int64_t steps) {
    int depth = axes_.rank() - 1;
    for (; depth >= 0 && (index_[axis_at(depth)] += steps) >= grid_.counts()[axis_at(depth)]; --depth, steps = 1)
      index_[axis_at(depth)] = 0;
    if (depth < 0) return;
    const Segment* segment = places_[depth].segment;
    enter(depth, index_[axis_at(depth)] < segment->first + segment->count ? segment : segment + 1);
    while (++depth < axes_.rank()) enter(depth, places_[depth].level->segments.data());
  }

  /// Where the current tile lies on one level of the classes.
  struct Place {
    const ClassLevel* level = nullptr;
    const Segment* segment = nullptr;
    /// Of the level's classes.
    int64_t first_id = 0;
  };

  const Tiling& tiling_;
  const TileGrid& grid_;
  RunReader& reader_;
  int slots_;
  Dims index_;
  Dims axes_;
  std::array<Place, max_rank + 1> places_{};
  bool has_started_ = false;
  TileRun run_;
  std::optional<TileExpander> expander_;  // only if the tiling keeps no code
  TileCode transient_;
};

}  // namespace

bool TiledStream::walk(int walk_index, RunReader& reader) const {
  const int64_t parts = distribution_.parts;
  const int64_t per_result = tiling_->grid().tiles_per_result();
  const auto position = [&](int64_t unit) { return tiling_->grid().position(distribution_, unit); };
  const int64_t first_unit = distribution_.first_unit(walk_index);
  const int64_t end_unit = distribution_.first_unit(walk_index + 1);

  TileCursor cursor(*tiling_, position(first_unit), walk_index, slots_, reader);
  if (per_result == 1) return cursor.take(end_unit - first_unit, true, true);
  for (int64_t unit = first_unit; unit < end_unit; ++unit) {
    const int64_t tiles = position(unit + 1) - position(unit);
    cursor.set_part(unit % parts);
    if (!cursor.take(1, true, tiles == 1)) return false;
    if (tiles > 1 && !(cursor.take(tiles - 2, false, false) && cursor.take(1, false, true))) return false;
  }
  return true;
}

std::optional<int64_t> TiledStream::needed_result_bytes(int tensor) const {
  if (!tiling_->partials() || tensor < *tiling_->partials()) return std::nullopt;
  if (tensor > *tiling_->partials()) return 0;
  const TensorType& result = tiling_->group().root().operation->result;
  return volume(result.shape()) * size_of(result.dtype());
}

int64_t TiledStream::needed_elements(int source) const {
  // How much elementwise work a reduction does depends on its tile, so none of it is sure.
  const Node& node = *tiling_->group().members[source].node;
  return node.operation->reduction ? 0 : volume(node.space());
}

}  // namespace tilelab::internal
