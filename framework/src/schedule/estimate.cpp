// Predicts a schedule's cycles from its tile classes, without timing it. docs/tuning.md works an example.
#include "schedule/estimate.hpp"

#include "isa/opcodes.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

using PerTile = Workload::PerTile;

void add_scaled(PerTile& sum, const PerTile& tile, double times) {
  for (std::size_t pipe = 0; pipe < sum.cycles.size(); ++pipe) sum.cycles[pipe] += tile.cycles[pipe] * times;
  sum.read += tile.read * times;
  sum.written += tile.written * times;
}

/// At most one load, then vector work that each needs the one before it, then one store.
bool is_chain(const std::vector<MicroOp>& ops) {
  for (std::size_t index = 1; index < ops.size(); ++index) {
    const int made = ops[index - 1].dst.buffer;
    if (made < 0 || (ops[index].a.buffer != made && ops[index].b.buffer != made)) return false;
  }
  return true;
}

class WorkloadBuilder {
 public:
  WorkloadBuilder(const Tiling& tiling, const Program& program, const L2Hits& hits, Assumption assumption)
      : grid_(tiling.grid()),
        buffers_(tiling.buffers()),
        program_(program),
        machine_(program.machine.model()),
        hits_(hits),
        assumption_(assumption) {
    work_.least.fill(std::numeric_limits<double>::max());
  }

  void add(const TileClass& tiles) {
    PerTile tile;
    for (int index = tiles.first_op; index < tiles.end_op; ++index) {
      const MicroOp& op = tiles.code->ops[index];
      const Pipe pipe = info(op.opcode).pipe;
      if (op.opcode == Opcode::COPY_OUT && buffers_[op.a.buffer].role == BufferRole::in)
        work_.stores_what_it_loads = true;
      const double cycles = !is_transfer(pipe) ? vector_cost(machine_, op).cycles : add_transfer(tiles, index, tile);
      tile.cycles[index_of(pipe)] += real(whole_cycles(cycles));
    }
    add_scaled(work_.sum, tile, real(tiles.count));
    work_.most_ops = std::max(work_.most_ops, std::ssize(tiles.code->ops));
    work_.chained = work_.chained && is_chain(tiles.code->ops);
    const bool is_body = tiles.first_op <= tiles.code->body_begin && tiles.end_op >= tiles.code->body_end;
    if (!is_body) return add_scaled(ends_, tile, real(tiles.count) / real(grid_.tiles()));
    work_.paced += std::ranges::max(tile.cycles) * real(tiles.count);
    work_.phase = std::max(work_.phase, streak_of(tiles, 1));
    PerTile& heaviest = work_.heaviest;
    for (std::size_t pipe = 0; pipe < tile.cycles.size(); ++pipe) {
      work_.least[pipe] = std::min(work_.least[pipe], tile.cycles[pipe]);
      heaviest.cycles[pipe] = std::max(heaviest.cycles[pipe], tile.cycles[pipe]);
    }
    heaviest.read = std::max(heaviest.read, tile.read);
    heaviest.written = std::max(heaviest.written, tile.written);
    if (tile.total() > work_.longest) {
      work_.longest = tile.total();
      work_.streak = streak_of(tiles, 0);
    }
  }

  Workload finish() {
    add_scaled(work_.heaviest, ends_, 1);
    return work_;
  }

 private:
  double add_transfer(const TileClass& tiles, int index, PerTile& tile) {
    const MicroOp& op = tiles.code->ops[index];
    const Pipe pipe = info(op.opcode).pipe;
    const Storage storage(program_.tensors[op.tensor].type);
    Bursts bursts = transfer_bursts(storage, op, op.box);
    // The class's other tiles lie one step further on some axis, which may change their alignment and their bursts.
    int64_t addresses = storage.address(op.box.origin);
    bool bursts_vary = false;
    for (int axis = 0; axis < op.box.rank(); ++axis) {
      const int move = tiles.code->offset_maps[index][axis];
      if (move >= max_rank || tiles.reach[move] == 0) continue;
      const Dims next = op.box.origin.with(axis, op.box.origin[axis] + grid_.tile()[move]);
      addresses |= storage.address(next);
      bursts_vary = bursts_vary || storage.phase(next) != storage.phase(op.box.origin);
      if (bursts_vary && assumption_ == Assumption::likely) bursts = transfer_bursts(storage, op, {next, op.box.shape});
    }
    if (bursts_vary && assumption_ == Assumption::best_case)
      bursts = {1, volume(op.box.shape) * storage.element_size()};
    const bool aligned = assumption_ == Assumption::best_case ||
                         is_aligned(static_cast<int64_t>(machine_.line_bytes.value), addresses, bursts);

    const double hit = hits_.of(op.tensor, pipe);
    (pipe == Pipe::MTE2 ? tile.read : tile.written) += real(moved_bytes(machine_, bursts));
    (pipe == Pipe::MTE2 ? work_.main_read : work_.main_written) +=
        real(moved_bytes(machine_, bursts)) * (1 - hit) * real(tiles.count);
    return transfer_cost(machine_, pipe, bursts, aligned, hit).cycles;
  }

  /// How many of the class's tiles follow each other, if up to `odd` others in a row of them don't count as a break.
  double streak_of(const TileClass& tiles, int64_t odd) const {
    double streak = 1;
    for (int level = grid_.order().rank() - 1; level >= 0; --level) {
      const auto axis = static_cast<int>(grid_.order()[level]);
      const int64_t count = tiles.reach[axis] / grid_.tile()[axis] + 1;
      streak *= real(count);
      if (count + std::min(odd, count - 1) < grid_.counts()[axis]) break;
    }
    return streak;
  }

  const TileGrid& grid_;
  const std::vector<LogicalBuffer>& buffers_;
  const Program& program_;
  const MachineModel& machine_;
  const L2Hits& hits_;
  Assumption assumption_;
  Workload work_;
  PerTile ends_;  // beginning and finishing accumulators, spread over all tiles
};

/// One more launch, in which a core loads the partial results, reduces them row by row, and stores.
double merge_cycles(const Tiling& tiling, const MachineModel& machine, int64_t parts) {
  const double bytes = real(volume(tiling.group().root().operation->result.shape()) * parts * size_of(DType::fp32));
  const auto& per_row = machine.instructions[index_of(Opcode::COL_SUM)][0].usual.per_row;
  return launch_cost(machine, 1).cycles + machine.load.latency.value + machine.store.latency.value +
         2 * bytes * link_cycles_per_byte(machine, Pipe::MTE2, 1) + real(parts) * per_row.value_or(Parameter()).value;
}

}  // namespace

double L2Hits::of(int tensor, Pipe pipe) const {
  const auto found = std::ranges::find(entries, tensor, &Entry::tensor);
  if (found == entries.end()) return 0;
  return pipe == Pipe::MTE2 ? found->read : found->write;
}

L2Hits likely_hits(const Group& group, const Program& program) {
  const auto bytes = [&](int tensor) { return real(program.tensors[tensor].type.bytes()); };
  L2Hits hits{{{group.result}}};
  double touched = bytes(group.result);
  for (const Stage& stage : group.stages) {
    for (const Operand& operand : stage.operands) {
      if (operand.tensor < 0) continue;
      hits.entries.push_back({operand.tensor});
      touched += bytes(operand.tensor);
    }
  }
  const double survival = l2_survival(program.machine.model(), touched);
  const bool warm = program.cache == Cache::warm;
  for (L2Hits::Entry& entry : hits.entries) {
    entry.read = warm || !program.tensors[program.storage_of(entry.tensor)].is_input ? survival : 0;
    entry.write = warm ? survival : 0;
  }
  return hits;
}

Workload workload_of(const Tiling& tiling, const Program& program, const L2Hits& hits, Assumption assumption) {
  WorkloadBuilder builder(tiling, program, hits, assumption);
  tiling.for_each_class(1, [&](const TileClass& tiles) { builder.add(tiles); });
  return builder.finish();
}

double estimate_cycles(const Tiling& tiling, const Workload& work, const MachineModel& machine,
                       const Distribution& distribution, int buffers) {
  // The busiest core has the most tiles, and as many of the heaviest as can follow each other.
  const TileGrid& grid = tiling.grid();
  const double tiles = real(grid.most_tiles_of_a_core(distribution));
  const double heavy = std::min(work.streak, tiles) / tiles;
  PerTile tile;
  add_scaled(tile, work.heaviest, heavy);
  add_scaled(tile, work.sum, (1 - heavy) / real(grid.tiles()));

  const MemoryShare memory(machine, distribution.cores, work.main_read, work.main_written);
  const double shared_load = memory.cost(tile.read, 1 - share(work.main_read, work.sum.read)).cycles;
  const double shared_store = memory.cost(tile.written, 1 - share(work.main_written, work.sum.written)).cycles;
  const double load = std::max(tile.cycles[0], shared_load);
  const double compute = tile.cycles[1];
  const double store = std::max(tile.cycles[2], shared_store);

  double period = std::max({load, compute, store, shared_load + shared_store});
  // Buffers can't even out long stretches of tiles that need different pipes.
  const bool has_phases = work.phase > 2 * buffers || (work.least[0] == 0 && tiles > 2 * max_buffers);
  if (has_phases) period = std::max(period, work.paced / real(grid.tiles()));
  // With one buffer, transfers don't overlap the vector work between them, nor each other if they share the buffer.
  if (buffers == 1)
    period = compute + (work.stores_what_it_loads ? load + store : std::max({load, store, shared_load + shared_store}));
  const double merge = distribution.parts > 1 ? merge_cycles(tiling, machine, distribution.parts) : 0;
  return launch_cost(machine, distribution.cores).cycles + load + compute + store + (tiles - 1) * period + merge;
}

}  // namespace tilelab::internal
