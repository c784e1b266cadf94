// A kernel as a tree of loops, and the two ways to read it: run by run on one core, or statement by statement.
#include "program/loop_tree.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>
#include <tilelab/interruption.hpp>
#include <utility>

#include "isa/operands.hpp"
#include "support/arithmetic.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

using NodeKind = LoopNode::Kind;

/// Walks a range of tiles, and the `ops` of each round that the range reaches into. The walker fills in the place,
/// count and slot of `run`, and calls `visit` with the body's id.
template <typename Visit>
class TreeWalker {
 public:
  /// `loop_reader`, if there is one, may skip whole loops.
  TreeWalker(TileRun& run, int slots, Visit visit, RunReader* loop_reader = nullptr)
      : run_(run), slots_(slots), visit_(visit), loop_reader_(loop_reader) {}

  /// The loop's tiles from `from` up to `to`. `body` is the id of its first body.
  bool walk(const LoopNode& loop, int64_t body, int64_t from, int64_t to) {
    int64_t& offset = run_.offset[loop.axis];
    const int64_t outer = offset;
    bool more = true;
    if (loop.bodies == 1 && loop.inner[0].kind == NodeKind::tile) {
      offset += from * loop.step;
      more = from == to || run_tiles(body, to - from, loop.axis, loop.step);
    } else {
      const int64_t length = loop.tiles_a_round;
      for (int64_t round = from == 0 ? 0 : from / length; more && round * length < to; ++round) {
        offset = outer + round * loop.step;
        more = walk_round(loop, round + 1 == loop.count, body, std::max<int64_t>(0, from - round * length),
                          to - round * length);
      }
    }
    offset = outer;
    return more;
  }

 private:
  /// As `walk`, but a long loop that is walked whole may be skipped.
  bool walk_or_skip(const LoopNode& loop, int64_t body, int64_t from, int64_t to) {
    constexpr int64_t least_skipped_tiles = 16;
    if (loop_reader_ == nullptr || to - from < std::max(loop.tiles, least_skipped_tiles))
      return walk(loop, body, from, to);
    const WholeLoop whole{
        static_cast<int>(body), static_cast<int>(body + loop.bodies), &loop, run_.core, next_slot_, run_.offset};
    const bool more = loop_reader_->read_loop(whole, [&] { return walk(loop, body, from, to); });
    last_slot_ = static_cast<int>((whole.slot + loop.tiles - 1) % slots_);
    next_slot_ = (last_slot_ + 1) % slots_;
    return more;
  }

  bool walk_round(const LoopNode& loop, bool is_last, int64_t body, int64_t from, int64_t to) {
    int64_t start = 0;
    for (const LoopNode& node : loop.inner) {
      if (node.kind == NodeKind::stop && is_last) break;
      for (int64_t copy = 0; node.kind == NodeKind::ops && copy < node.copies; ++copy) {
        // Micro-ops that follow a tile stay in its slot, and micro-ops that precede a tile take that tile's slot.
        run_.is_tile = false;
        if (!issue(body + copy, 1, zero_entry, 0, start > from ? last_slot_ : next_slot_)) return false;
      }
      for (int64_t copy = from > start && node.tiles > 0 ? (from - start) / node.tiles : 0;
           node.tiles > 0 && copy < node.copies && start + copy * node.tiles < to; ++copy) {
        const int64_t first = start + copy * node.tiles;
        const int64_t id = body + copy * node.bodies;
        if (node.kind == NodeKind::tile
                ? !run_tiles(id, 1, zero_entry, 0)
                : !walk_or_skip(node, id, std::max<int64_t>(0, from - first), std::min(node.tiles, to - first)))
          return false;
      }
      start += node.copies * node.tiles;
      body += node.copies * node.bodies;
    }
    return true;
  }

  bool run_tiles(int64_t body, int64_t count, int axis, int64_t stride) {
    const int slot = next_slot_;
    run_.is_tile = true;
    last_slot_ = static_cast<int>(static_cast<std::uint32_t>(slot + count - 1) % static_cast<std::uint32_t>(slots_));
    next_slot_ = last_slot_ + 1 == slots_ ? 0 : last_slot_ + 1;
    return issue(body, count, axis, stride, slot);
  }

  bool issue(int64_t body, int64_t count, int axis, int64_t stride, int slot) {
    run_.count = count;
    run_.axis = axis;
    run_.stride = stride;
    run_.slot = slot;
    return visit_(body);
  }

  TileRun& run_;
  int slots_;
  Visit visit_;
  RunReader* loop_reader_;
  int last_slot_ = 0;
  int next_slot_ = 0;
};

class TreeLister {
 public:
  TreeLister(const KernelLoops& loops, const std::function<void(const TreeLine&)>& visit)
      : bodies_(loops.tree->bodies), visit_(visit) {
    // An empty range at a core's first tile reaches exactly the rounds that two cores share. Both cores run the `ops`
    // of those rounds.
    TileRun run;
    TreeWalker cuts(run, 1, [&](int64_t body) { return ++extra_runs_[body] > 0; });
    for (int core = 1; core < loops.walks(); ++core)
      cuts.walk(loops.tree->root, 0, loops.distribution.first_tile(core), loops.distribution.first_tile(core));
  }

  /// Lists what lies inside the loop of that line.
  void list(const TreeLine& outer) {
    const LoopNode& loop = outer.node;
    int64_t rounds = loop.count;
    int64_t tiles_before = outer.tiles_before;
    for (const LoopNode& node : loop.inner) {
      if (node.kind == NodeKind::stop) --rounds;
      for (int64_t copy = 0; copy < node.copies; ++copy, tiles_before += node.tiles) {
        Interruption::check();
        TreeLine line{node, outer.depth + 1, outer.runs, tiles_before};
        line.runs.count *= rounds;
        line.runs.reach[loop.axis] += (rounds - 1) * loop.step;
        if (rounds > 1) line.runs.step[loop.axis] = std::gcd(line.runs.step[loop.axis], loop.step);
        if (node.kind == NodeKind::tile || node.kind == NodeKind::ops) add_body(line.runs);
        line.runs.is_tile = node.kind == NodeKind::tile;
        visit_(line);
        if (node.kind != NodeKind::loop) continue;
        list(line);
        line.is_end = true;
        visit_(line);
      }
    }
  }

 private:
  void add_body(TileClass& runs) {
    runs.id = next_body_++;
    runs.code = &bodies_.at(runs.id, scratch_);
    runs.end_op = static_cast<int>(runs.code->ops.size());
    runs.core = runs.code->core;
    if (const auto extra = extra_runs_.find(runs.id); extra != extra_runs_.end()) runs.count += extra->second;
  }

  const BodyStore& bodies_;
  const std::function<void(const TreeLine&)>& visit_;
  std::map<int64_t, int64_t> extra_runs_;
  BodyStore::Scratch scratch_;
  int64_t next_body_ = 0;
};

}  // namespace

void LoopNode::add(LoopNode node) {
  has_stop = has_stop || node.kind == Kind::stop;
  tiles_a_round += node.copies * node.tiles;
  tiles += node.copies * node.tiles * (has_stop ? count - 1 : count);
  bodies += node.copies * node.bodies;
  const int64_t added = std::exchange(node.copies, inner.empty() ? 0 : inner.back().copies);
  if (inner.empty() || inner.back() != node) inner.emplace_back(std::move(node)).copies = 0;
  inner.back().copies += added;
}

Placement place_buffer(Kernel& kernel, const std::string& name, int64_t bytes, bool rotates,
                       std::optional<int64_t> offset, const std::string& memory) {
  std::vector<UbBuffer>& ub = kernel.ub;
  Placement placement{static_cast<int>(ub.size()), rotates ? 1 : 0, name};
  const int copies = rotates ? kernel.buffers : 1;
  for (int slot = 0; slot < copies; ++slot, offset.reset()) {
    const auto last = std::ranges::find(ub.rbegin(), ub.rend(), memory, &UbBuffer::memory);
    const int64_t next = last == ub.rend() ? 0 : round_up(last->offset + last->bytes, buffer_alignment);
    ub.push_back({copies == 1 ? name : fmt::format("{}.{}", name, slot), offset.value_or(next), bytes, memory});
  }
  return placement;
}

bool KernelLoops::walk(int walk_index, RunReader& reader) const {
  const bool listed = is_list();
  BodyStore::Scratch scratch;
  TileRun run;
  run.core = walk_index;
  run.offset[part_entry] = distribution.first_unit(walk_index) % distribution.parts;
  const auto read = [&](int64_t body) {
    Interruption::check();
    run.code = &tree->bodies.at(body, scratch);
    run.code_id = tree->bodies.kept() > 0 ? static_cast<int>(body) : -1;
    run.end_op = static_cast<int>(run.code->ops.size());
    run.core = listed ? run.code->core : walk_index;
    return reader.read(run);
  };
  for (int64_t body = 0; listed && body < tree->root.bodies; ++body) {
    if (!read(body)) return false;
  }
  return listed ||
         TreeWalker(run, slots, read, tree->bodies.kept() > 0 ? &reader : nullptr)
             .walk(tree->root, 0, distribution.first_tile(walk_index), distribution.first_tile(walk_index + 1));
}

void KernelLoops::walk_all(RunReader& reader) const {
  for (int walk_index = 0; walk_index < walks() && walk(walk_index, reader);) ++walk_index;
}

void KernelLoops::for_each_line(const std::function<void(const TreeLine&)>& visit) const {
  TreeLine top{tree->root, -1};
  top.runs.reach[part_entry] = distribution.parts - 1;
  top.runs.step[part_entry] = 1;
  TreeLister(*this, visit).list(top);
}

void KernelLoops::for_each_class(const std::function<void(const TileClass&)>& visit) const {
  for_each_line([&](const TreeLine& line) {
    if (line.runs.code != nullptr) visit(line.runs);
  });
}

Instruction KernelLoops::instruction(const TileRun& run, int64_t tile, int op) const {
  const TileOffset offset = run.offset_of(tile);
  Instruction result{run.code->ops[op], run.core, run.code->origin, run.code->line_of(op)};
  result.op.box.origin = moved(result.op.box.origin, run.code->offset_maps[op], offset);
  const auto slot = static_cast<int>((run.slot + tile) % slots);
  for_each_view(result.op, [&](View& view) { view.buffer = in_slot(view.buffer, slot); });
  for (int axis = 0; result.tile && axis < result.tile->rank(); ++axis) (*result.tile)[axis] += offset[axis];
  return result;
}

}  // namespace tilelab::internal
