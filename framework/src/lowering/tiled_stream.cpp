// Walks each core's tiles in runs that share their code.
#include "lowering/tiled_stream.hpp"

#include <tilelab/interruption.hpp>
#include <utility>

#include "lowering/tile_classes.hpp"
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
        class_strides_(dense_strides(tiling.class_counts())) {
    if (tiling.codes().empty()) expander_.emplace(tiling, tiling.buffers());
    for (const int64_t axis : grid_.order()) {
      if (grid_.counts()[static_cast<int>(axis)] > 1) moving_axes_.push_back(axis);
    }
    for (int axis = 0; axis < index_.rank(); ++axis) enter(axis, segment_at(tiling.segments(axis), index_[axis]));
    run_.core = core;
    if (moving_axes_.rank() > 0) {
      run_.axis = static_cast<int>(moving_axes_[moving_axes_.rank() - 1]);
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

  int64_t alike_ahead() const {
    if (run_.axis == zero_entry || segments_[run_.axis]->period > 1) return 1;
    return segments_[run_.axis]->first + segments_[run_.axis]->count - index_[run_.axis];
  }

  void find_code() {
    if (expander_) {
      expander_->expand(grid_.box(index_), transient_);
      run_.code = &transient_;
    } else {
      run_.code_id = static_cast<int>(class_id_);
      run_.code = &tiling_.codes()[class_id_];
    }
  }

  /// Brings the class and the moves up to date with `index_[axis]`, which lies in `segment`.
  void enter(int axis, const Segment* segment) {
    segments_[axis] = segment;
    const int64_t inside = index_[axis] - segment->first;
    const int64_t residue = segment->period > 1 ? inside % segment->period : 0;
    const int64_t term = (segment->first_class + residue) * class_strides_[axis];
    class_id_ += term - std::exchange(class_terms_[axis], term);
    run_.offset[axis] = expander_ ? 0 : (inside - residue) * grid_.tile()[axis];
  }

  void advance(int64_t steps) {
    for (int level = moving_axes_.rank() - 1; level >= 0; --level, steps = 1) {
      const auto axis = static_cast<int>(moving_axes_[level]);
      index_[axis] += steps;
      if (index_[axis] < grid_.counts()[axis]) {
        const Segment* segment = segments_[axis];
        return enter(axis, index_[axis] < segment->first + segment->count ? segment : segment + 1);
      }
      index_[axis] = 0;
      enter(axis, tiling_.segments(axis).data());
    }
  }

  const Tiling& tiling_;
  const TileGrid& grid_;
  RunReader& reader_;
  int slots_;
  Dims index_;
  Dims class_strides_;
  Dims moving_axes_;  // those with more than one tile, outermost first
  std::array<const Segment*, max_rank> segments_{};
  std::array<int64_t, max_rank> class_terms_{};
  int64_t class_id_ = 0;
  bool has_started_ = false;
  TileRun run_;
  std::optional<TileExpander> expander_;  // only if the tiling keeps no code
  TileCode transient_;
};

}  // namespace

bool TiledStream::walk(int walk_index, RunReader& reader) const {
  const int64_t parts = distribution_.parts;
  const int64_t per_result = tiling_->grid().tiles_per_result();
  const auto position = [&](int64_t unit) { return unit / parts * per_result + unit % parts * per_result / parts; };
  const int64_t first_unit = distribution_.units * walk_index / distribution_.cores;
  const int64_t end_unit = distribution_.units * (walk_index + 1) / distribution_.cores;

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
  if (tiling_->partials() != tensor) return std::nullopt;
  const TensorType& result = tiling_->group().root().operation->result;
  return volume(result.shape()) * size_of(result.dtype());
}

int64_t TiledStream::needed_elements(int source) const {
  // How much elementwise work a reduction does depends on its tile, so none of it is sure.
  const Stage& stage = tiling_->group().stages[source];
  return stage.operation->reduction ? 0 : volume(stage.space());
}

}  // namespace tilelab::internal
