// Stages the transfers whose bursts can't lie where the tile wants them: the transfer uses a buffer with rows on
// blocks, and a COPY does the rest.
#include <numeric>
#include <set>
#include <utility>

#include "isa/operands.hpp"
#include "lowering/chip/chip_pass.hpp"
#include "machine/cost.hpp"
#include "support/arithmetic.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

/// Slack can be far larger than its tile, so it is stored from a buffer of at most this many elements, piece by piece.
constexpr int64_t most_slack_elements = 2048;

MicroOp part_of(MicroOp transfer, const Box& part) {
  main_view(transfer) = main_view(transfer).slice(part);
  for (int axis = 0; axis < part.rank(); ++axis) transfer.box.origin[axis] += part.origin[axis];
  transfer.box.shape = part.shape;
  return transfer;
}

MicroOp columns_of(MicroOp transfer, int64_t from, int64_t to) {
  const int last = transfer.box.rank() - 1;
  for_each_view(transfer, [&](View& view) { view = view.slice(view.rank() - 1, from, to - from); });
  transfer.box = transfer.box.with(last, transfer.box.origin[last] + from, transfer.box.origin[last] + to);
  return transfer;
}

class Stager {
 public:
  Stager(TileDraft& draft, const Group& group, RowLayout layout)
      : draft_(draft), group_(group), machine_(group.machine.model()), layout_(layout) {}

  void replace(const MicroOp& op, const OffsetMap& offset_map) {
    if (op.opcode != Opcode::COPY_IN || is_indexed(op)) finish_loads();
    if (!is_transfer(op.opcode)) note_vector_work(op);
    if (!is_real_transfer(op) || (is_legal(op) && suits_target(op))) return draft_.append(op, offset_map);
    op.opcode == Opcode::COPY_IN ? stage_load(op, offset_map) : stage_store(op, offset_map);
  }

  /// Consecutive staged loads share one buffer. Their copies wait for the last load, since each copy would hold up the
  /// next load.
  void finish_loads() {
    for (const MicroOp& copy : pending_) {
      note_vector_work(copy);
      draft_.append(copy);
    }
    pending_.clear();
  }

 private:
  void note_vector_work(const MicroOp& op) {
    if (!machine_.target.loads_anywhere) for_each_view(op, [&](const View& view) { worked_on_.insert(view.buffer); });
  }

  /// Without `loads_anywhere`, a tile loads, then works, then stores, and each transfer has a buffer of that tile.
  bool suits_target(const MicroOp& op) const {
    if (machine_.target.loads_anywhere) return true;
    if (op.opcode == Opcode::COPY_OUT) return draft_.allocations[op.a.buffer].role == BufferRole::temporary;
    constexpr int64_t few_bursts = 4;
    const Storage storage(group_.type_of(op.tensor));
    const Bursts bursts = transfer_bursts(machine_, storage, op, op.box);
    return !worked_on_.contains(op.dst.buffer) &&
           (bursts.in_a_row > 1 || bursts.count <= std::max(few_bursts, bursts.indices) || !storage.has_strides());
  }

  bool is_legal(const MicroOp& op) const {
    const View& view = main_view(op);
    const int64_t lanes = machine_.block() / size_of(view.dtype);
    const int64_t run = global_run(op, group_);
    int64_t burst = 1;
    bool in_burst = true;
    for (int axis = view.rank() - 1; axis >= 0; --axis) {
      if (view.shape[axis] == 1) continue;
      in_burst = in_burst && burst < run && view.strides[axis] == burst;
      if (in_burst) burst *= view.shape[axis];
      if (!in_burst && (view.strides[axis] <= 0 || view.strides[axis] % lanes != 0)) return false;
    }
    // A load spoils the rest of its blocks. That is harmless if it has the buffer to itself, or in the gap after a row.
    const Allocation& allocation = draft_.allocations[view.buffer];
    if (op.opcode == Opcode::COPY_IN && volume(view.shape) == volume(allocation.shape)) return true;
    const bool ends_rows = view.offset % allocation.rows.pitch + burst == allocation.rows.length;
    return view.offset % lanes == 0 && (op.opcode == Opcode::COPY_OUT || burst % lanes == 0 || ends_rows);
  }

  /// Room for the transfer's box at the end of `buffer`, with each burst on a block.
  View staging_view(const MicroOp& op, int buffer) {
    const DType dtype = main_view(op).dtype;
    const Shape& shape = main_view(op).shape;
    const int64_t run = global_run(op, group_);
    const Rows rows =
        Rows::on_blocks(layout_ == RowLayout::packed ? run : std::gcd(run, row_length(shape)), 0, dtype, machine_);
    int64_t& bytes = draft_.allocations[buffer].bytes;
    View view = rows.place(View::dense(buffer, dtype, shape)).value();
    view.offset = bytes / size_of(dtype);
    bytes += round_up(rows.bytes(shape, dtype), machine_.block());
    return view;
  }

  int new_buffer() { return draft_.allocate({0}, DType::uint8).buffer; }

  void stage_load(MicroOp op, const OffsetMap& offset_map) {
    const View staged = staging_view(op, pending_.empty() ? new_buffer() : pending_.back().a.buffer);
    pending_.push_back({.opcode = Opcode::COPY, .dst = op.dst, .a = staged, .source = op.source});
    op.dst = staged;
    draft_.append(op, offset_map);
  }

  void stage_store(MicroOp op, const OffsetMap& offset_map) {
    if (is_indexed(op) || !is_one_element(op.a)) {
      const View staged = staging_view(op, new_buffer());
      draft_.append({.opcode = Opcode::COPY, .dst = staged, .a = std::exchange(op.a, staged), .source = op.source});
      return draft_.append(op, offset_map);
    }
    const Shape shape = op.box.shape;
    Shape piece = tile_of_rows(shape, most_slack_elements);
    const int last = shape.rank() - 1;
    // Pieces of a row start on the blocks of tile layout too.
    if (last >= 0 && piece[last] < shape[last]) piece[last] = most_slack_elements;
    const MicroOp first = part_of(op, Box::whole(piece));
    const View staged = staging_view(first, new_buffer());
    draft_.append({.opcode = Opcode::COPY, .dst = staged, .a = first.a, .source = op.source});
    const TileGrid pieces(shape, piece, {});
    for (int64_t position = 0; position < pieces.tiles(); ++position) {
      MicroOp store = part_of(op, pieces.box(pieces.index(position)));
      store.a = staged.slice(Box::whole(store.box.shape));
      draft_.append(store, offset_map);
    }
  }

  TileDraft& draft_;
  const Group& group_;
  const MachineModel& machine_;
  RowLayout layout_;
  std::vector<MicroOp> pending_;
  std::set<int> worked_on_;
};

}  // namespace

void split_transfers(TileDraft& draft, const Group& group) {
  if (!group.uses_tile_layout()) return;
  draft.rewrite([&](const MicroOp& op, const OffsetMap& offset_map) {
    if (!is_real_transfer(op) || group.type_of(op.tensor).layout() != Layout::tile) return draft.append(op, offset_map);
    const int last = op.box.rank() - 1;
    const int64_t width = op.box.shape[last];
    if (global_run(op, group) == 1) return draft.append(op, offset_map);
    const int64_t head = std::min(width, round_up(op.box.origin[last], layout_block) - op.box.origin[last]);
    const MachineModel& machine = group.machine.model();
    // A plane's bursts are all alike, so the parts of blocks at both ends are transfers of their own.
    std::array<int64_t, 4> cuts = {0, head, width - (width - head) % layout_block, width};
    if (!machine.target.needs_planes)
      cuts = {0, head * size_of(main_view(op).dtype) % machine.block() == 0 ? 0 : head, width, width};
    for (std::size_t part = 1; part < cuts.size(); ++part) {
      if (cuts[part - 1] < cuts[part]) draft.append(columns_of(op, cuts[part - 1], cuts[part]), offset_map);
    }
  });
}

void stage_transfers(TileDraft& draft, const Group& group, RowLayout layout) {
  Stager stager(draft, group, layout);
  draft.rewrite([&](const MicroOp& op, const OffsetMap& offset_map) { stager.replace(op, offset_map); },
                [&] { stager.finish_loads(); });
}

}  // namespace tilelab::internal
