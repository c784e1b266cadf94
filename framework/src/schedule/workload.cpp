// What a tiling asks of the pipes and the memory, summed over its classes, before cores and buffers are chosen.
#include "schedule/workload.hpp"

#include <cmath>

#include "isa/operands.hpp"
#include "program/moving_address.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

using enum Pipe;

/// At most one load, then vector work that each needs the one before it, then one store.
bool is_chain(const std::vector<MicroOp>& ops) {
  for (std::size_t index = 1; index < ops.size(); ++index) {
    const int made = ops[index - 1].dst.buffer;
    bool reads_it = false;
    for_each_source(ops[index], [&](const View& view) { reads_it = reads_it || view.buffer == made; });
    if (!reads_it) return false;
  }
  return true;
}

/// Where one transfer starts in each tile of a class: at `first`, plus any number of steps along each axis.
class Addresses {
 public:
  Addresses(const MovingAddress& moving, const TileClass& tiles) : first_(moving.at({})) {
    for (int axis = 0; axis < max_rank; ++axis) {
      if (tiles.reach[axis] == 0) continue;
      steps_[axes_] = moving.stride(axis, tiles.step[axis]);
      counts_[axes_++] = tiles.reach[axis] / tiles.step[axis] + 1;
    }
  }

  /// The most that the share of multiples of `alignment` among them can be.
  double aligned_share(int64_t alignment) const {
    int64_t common_step = alignment;
    double most = 1;
    for (int axis = 0; axis < axes_; ++axis) {
      const int64_t step = (steps_[axis] | alignment) & -(steps_[axis] | alignment);
      common_step = std::min(common_step, step);
      most = std::min(most, real(ceil_div(counts_[axis], alignment / step)) / real(counts_[axis]));
    }
    return first_ % common_step == 0 ? most : 0;
  }

 private:
  int64_t first_;
  int axes_ = 0;
  std::array<int64_t, max_rank> steps_{};
  std::array<int64_t, max_rank> counts_{};
};

class WorkloadBuilder {
 public:
  WorkloadBuilder(const Tiling& tiling, const Program& program, const L2Hits& residency, Assumption assumption)
      : tiling_(tiling),
        grid_(tiling.grid()),
        program_(program),
        machine_(program.machine.model()),
        hits_(overall_hits(machine_, tiling.traffic(), residency)),
        memory_(memory_share(machine_, 1, tiling.traffic(), hits_)),
        assumption_(assumption) {
    constexpr int64_t most_listed_classes = 1 << 16;
    work_.least.fill(std::numeric_limits<double>::max());
    if (!tiling.sampled() && tiling.classes().count() <= most_listed_classes)
      work_.before.resize(tiling.classes().count() + 1);
  }

  void add(const TileClass& tiles) {
    // The prologue runs once on each core, which is too little to count.
    if (tiles.end_op <= tiles.code->prologue_end) return;
    ClassDemand demand = demand_of(tiles);
    const Demand& tile = demand.mean;
    const Demand& sure = assumption_ == Assumption::best_case ? demand.least : demand.mean;
    work_.sum.add(tile, real(tiles.count));
    if (!work_.before.empty()) work_.before[tiles.id + 1].add(sure, real(tiles.count));
    work_.most_ops = std::max(work_.most_ops, std::ssize(tiles.code->ops));
    work_.chained = work_.chained && is_chain(tiles.code->ops);
    const bool is_body = tiles.first_op <= tiles.code->body_begin && tiles.end_op >= tiles.code->body_end;
    if (!is_body) return ends_.add(tile, real(tiles.count) / real(grid_.tiles()));
    work_.longest_stretch = std::max(work_.longest_stretch, stretch_of(tiles));
    work_.longest = std::max(work_.longest, tile.total());
    squares_ += tile.total() * tile.total() * real(tiles.count);
    for (const Pipe pipe : all_pipes) {
      work_.least[pipe] = std::min(work_.least[pipe], sure.cycles[pipe]);
      work_.most[pipe] = std::max(work_.most[pipe], tile.cycles[pipe]);
    }
  }

  Workload finish() {
    for (const Pipe pipe : all_pipes) work_.most[pipe] += ends_.cycles[pipe];
    for (std::size_t id = 1; id < work_.before.size(); ++id) work_.before[id].add(work_.before[id - 1], 1);
    const double mean = work_.sum.total() / real(grid_.tiles()) - ends_.total();
    work_.spread = share(std::sqrt(std::max(0.0, squares_ / real(grid_.tiles()) - mean * mean)), mean);
    return std::move(work_);
  }

 private:
  /// The tiles of a class differ in how their transfers are aligned.
  struct ClassDemand {
    Demand mean;
    Demand least;
  };

  ClassDemand demand_of(const TileClass& tiles) {
    ClassDemand demand;
    std::array<std::optional<double>, all_pipes.size()> first_use;
    for (int index = tiles.first_op; index < tiles.end_op; ++index) {
      const MicroOp& op = tiles.code->ops[index];
      if (op.opcode == Opcode::COPY_OUT && tiling_.buffers()[op.a.buffer].role == BufferRole::in)
        work_.stores_what_it_loads = true;
      if (is_transfer(op.opcode)) {
        add_transfer(tiles, index, demand);
        continue;
      }
      const double start = demand.mean.cycles[V];
      demand.least.cycles[V] = demand.mean.cycles[V] += real(whole_cycles(vector_cost(machine_, op).cycles));
      for_each_view(op, [&](const View& view) {
        const LogicalBuffer& buffer = tiling_.buffers()[view.buffer];
        if (!buffer.rotates()) return;
        const Pipe pipe = buffer.role == BufferRole::in ? MTE2 : MTE3;
        std::optional<double>& since = first_use[index_of(pipe)];
        since = since.value_or(start);
        demand.least.lent[pipe] = demand.mean.lent[pipe] = demand.mean.cycles[V] - *since;
      });
    }
    for (Demand* each : {&demand.mean, &demand.least}) each->paced = std::ranges::max(each->cycles);
    return demand;
  }

  /// Where the bursts differ from tile to tile: those of a neighbour, or for the best case only one.
  std::optional<Bursts> varying_bursts(const TileClass& tiles, int index, const Storage& storage) const {
    const MicroOp& op = tiles.code->ops[index];
    if (storage.has_fixed_cost(op.box, static_cast<int64_t>(machine_.line_bytes.value))) return std::nullopt;
    TileOffset steps{};
    for (int axis = 0; axis < max_rank; ++axis) steps[axis] = std::min(tiles.step[axis], tiles.reach[axis]);
    const Dims next = moved(op.box.origin, tiles.code->offset_maps[index], steps);
    if (storage.phase(next) == storage.phase(op.box.origin)) return std::nullopt;
    return assumption_ == Assumption::likely ? transfer_bursts(storage, op, {next, op.box.shape})
                                             : Bursts{1, volume(op.box.shape) * storage.element_size()};
  }

  void add_transfer(const TileClass& tiles, int index, ClassDemand& demand) {
    const MicroOp& op = tiles.code->ops[index];
    const Pipe pipe = info(op.opcode).pipe;
    const Storage storage(program_.tensors[op.tensor].type);
    const std::optional<Bursts> varying = varying_bursts(tiles, index, storage);
    Transfer transfer{pipe, varying ? *varying : transfer_bursts(storage, op, op.box), 1, hits_.of(op.tensor, pipe)};
    work_.latency[pipe] = std::max(work_.latency[pipe], latency_of(machine_, pipe, transfer.l2_hit));
    const Addresses addresses(MovingAddress(storage, op.box, tiles.code->offset_maps[index]), tiles);
    const double bytes = real(moved_bytes(machine_, transfer.bursts));
    // From the best alignment down, each takes the share of the tiles that has none better.
    double priced = 0;
    for (transfer.alignment = alignment_of(machine_, 0, transfer.bursts); priced < 1; transfer.alignment /= 2) {
      const double aligned = addresses.aligned_share(transfer.alignment);
      if (aligned <= priced) continue;
      Demand price;
      price.cycles[pipe] = real(whole_cycles(transfer_cost(machine_, transfer).cycles));
      price.transfers[pipe] = 1;
      price.memory[pipe] = memory_.cost(bytes, main_bytes(machine_, transfer)).cycles;
      if (priced == 0) demand.least.add(price, 1);
      demand.mean.add(price, aligned - priced);
      priced = aligned;
    }
  }

  /// How many of the class's tiles follow each other, if one other in a row of them doesn't count as a break.
  double stretch_of(const TileClass& tiles) const {
    double stretch = 1;
    for (int level = grid_.order().rank() - 1; level >= 0; --level) {
      const auto axis = static_cast<int>(grid_.order()[level]);
      const int64_t count = tiles.step[axis] == grid_.tile()[axis] ? tiles.reach[axis] / tiles.step[axis] + 1 : 1;
      stretch *= real(count);
      if (count + std::min<int64_t>(1, count - 1) < grid_.counts()[axis]) break;
    }
    return stretch;
  }

  const Tiling& tiling_;
  const TileGrid& grid_;
  const Program& program_;
  const MachineModel& machine_;
  L2Hits hits_;
  MemoryShare memory_;
  Assumption assumption_;
  Workload work_;
  Demand ends_;  // beginning and finishing accumulators, spread over all tiles
  double squares_ = 0;
};

/// Of the tiles that the walk meets before `position`.
Demand demand_before(const Tiling& tiling, const Workload& work, int64_t position) {
  if (position == tiling.grid().tiles()) return work.before.back();
  Demand demand;
  tiling.classes().for_each_share_before(tiling.grid().index(position), [&](int64_t first, int64_t end, double part) {
    demand.add(work.before[end], part);
    demand.add(work.before[first], -part);
  });
  return demand;
}

}  // namespace

void Demand::add(const Demand& other, double times) {
  for (const auto figures : {&Demand::cycles, &Demand::transfers, &Demand::memory, &Demand::lent}) {
    for (const Pipe pipe : all_pipes) (this->*figures)[pipe] += (other.*figures)[pipe] * times;
  }
  paced += other.paced * times;
}

L2Hits likely_residency(const Tiling& tiling, const Program& program) {
  const MachineModel& machine = program.machine.model();
  double touched = 0;
  for (const TensorTraffic& traffic : tiling.traffic()) touched += traffic.footprint();
  const double survival = l2_survival(machine, touched);
  const bool warm = program.cache == Cache::warm;
  L2Hits hits;
  for (const TensorTraffic& traffic : tiling.traffic()) {
    const bool is_input = traffic.read > 0 && program.tensors[program.storage_of(traffic.tensor)].is_input;
    const double written = real(traffic.written);
    hits.entries.push_back({traffic.tensor, warm || !is_input ? survival : 0,
                            warm ? survival : share(l2_backlog(machine, written), written)});
  }
  return hits;
}

Workload workload_of(const Tiling& tiling, const Program& program, const L2Hits& residency, Assumption assumption) {
  WorkloadBuilder builder(tiling, program, residency, assumption);
  tiling.for_each_class({}, [&](const TileClass& tiles) { builder.add(tiles); });
  return builder.finish();
}

Workload likely_workload(const Tiling& tiling, const Program& program) {
  return workload_of(tiling, program, likely_residency(tiling, program), Assumption::likely);
}

CoreDemand average_core(const Tiling& tiling, const Workload& work, const Distribution& distribution) {
  CoreDemand core{distribution.cores - 1, real(tiling.grid().most_tiles_of_a_core(distribution))};
  core.demand.add(work.sum, core.tiles / real(tiling.grid().tiles()));
  return core;
}

std::optional<CoreDemand> busiest_core(const Tiling& tiling, const Workload& work, const Distribution& distribution) {
  // The parts of a split reduction each begin and finish an accumulator, which the workload counts once.
  if (work.before.empty() || distribution.parts > 1) return std::nullopt;
  if (tiling.classes().count() == 1) return average_core(tiling, work, distribution);
  CoreDemand busiest;
  double most_cycles = -1;
  Demand before;
  int64_t first = 0;
  for (int core = 0; core < distribution.cores; ++core) {
    const int64_t end = tiling.grid().position(distribution, distribution.first_unit(core + 1));
    const Demand through = demand_before(tiling, work, end);
    CoreDemand own{core, real(end - first), through};
    own.demand.add(before, -1);
    const double cycles = std::max(std::ranges::max(own.demand.cycles), own.demand.shared(distribution.cores));
    if (cycles >= most_cycles) std::tie(most_cycles, busiest) = std::pair(cycles, own);
    std::tie(first, before) = std::pair(end, through);
  }
  return busiest;
}

}  // namespace tilelab::internal
