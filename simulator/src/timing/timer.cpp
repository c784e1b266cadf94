// Prices each micro-op of a walk, and feeds it to its core's clock.
#include "timing/timer.hpp"

#include <utility>

#include "isa/opcodes.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

MemoryShare memory_share(const MachineModel& machine, int cores, const KernelTotals& totals, const L2Hits& hits) {
  double read = 0;
  double written = 0;
  for (const TensorTraffic& traffic : totals.traffic) {
    read += real(traffic.read) * (1 - hits.of(traffic.tensor, Pipe::MTE2));
    written += real(traffic.written) * (1 - hits.of(traffic.tensor, Pipe::MTE3));
  }
  return {machine, cores, read, written};
}

}  // namespace

KernelTiming::KernelTiming(const Program& timed_program, const Kernel& timed_kernel, const KernelTotals& totals,
                           const L2Hits& residency)
    : program(timed_program),
      kernel(timed_kernel),
      hits(overall_hits(program.machine.model(), totals, residency)),
      memory(memory_share(program.machine.model(), kernel.cores, totals, hits)),
      launch(whole_cycles(launch_cost(program.machine.model(), kernel.cores).cycles)),
      clocks(kernel.cores, CoreClock(kernel.ub.size())) {}

int KernelTiming::critical_core() const {
  return static_cast<int>(std::ranges::max_element(clocks, {}, &CoreClock::end) - clocks.begin());
}

void Timer::price_transfer(const MicroOp& op, const Box& box, PricedOp& priced) const {
  const MachineModel& machine = timing_.program.machine.model();
  const auto line_bytes = static_cast<int64_t>(machine.line_bytes.value);
  const double hit = timing_.hits.of(op.tensor, priced.pipe);
  priced.bursts = transfer_bursts(priced.storage, op, box);
  priced.payload_bytes = volume(box.shape) * priced.storage.element_size();
  priced.shared_cost = timing_.memory.cost(real(moved_bytes(machine, priced.bursts)), hit);
  for (const int off_line : {0, 1}) {
    const bool aligned = off_line == 0 && is_aligned(line_bytes, 0, priced.bursts);
    priced.cost[off_line] = transfer_cost(machine, priced.pipe, priced.bursts, aligned, hit);
    priced.demand[off_line] = {whole_cycles(priced.cost[off_line].cycles), whole_cycles(priced.shared_cost.cycles)};
  }
  priced.line_mask = is_aligned(line_bytes, 0, priced.bursts) ? line_bytes - 1 : 0;
  priced.phase = priced.storage.phase(box.origin);
}

void Timer::derive(const TileCode& code, std::vector<PricedOp>& ops) const {
  const auto clock_buffer = [&](const View& view, int absent) {
    if (!view.exists()) return Placement{absent, 0};
    const Placement placement = timing_.kernel.stream->placement(view.buffer);
    return Placement{placement.first + CoreClock::first_buffer, placement.slot_stride};
  };
  ops.assign(code.ops.size(), {});
  for (std::size_t index = 0; index < ops.size(); ++index) {
    const MicroOp& op = code.ops[index];
    PricedOp& priced = ops[index];
    priced.pipe = info(op.opcode).pipe;
    priced.dst = clock_buffer(op.dst, CoreClock::no_target);
    priced.a = clock_buffer(op.a, CoreClock::no_source);
    priced.b = clock_buffer(op.b, CoreClock::no_source);
    if (!is_transfer(priced.pipe)) {
      priced.cost[0] = vector_cost(timing_.program.machine.model(), op);
      priced.demand[0].cycles = whole_cycles(priced.cost[0].cycles);
      continue;
    }
    priced.storage = Storage(timing_.program.tensors[op.tensor].type);
    priced.varies = !priced.storage.is_linear();
    if (!priced.varies) priced.moving = MovingAddress(priced.storage, op.box, code.offset_maps[index]);
    price_transfer(op, op.box, priced);
  }
}

void Timer::follow_box(const TileRun& run, int64_t tile, int op, PricedOp& priced) {
  const MicroOp& micro_op = run.code->ops[op];
  const Dims origin = moved(micro_op.box.origin, run.code->offset_maps[op], run.offset_of(tile));
  priced.address = priced.storage.address(origin);
  if (priced.storage.phase(origin) == priced.phase) return;
  book(priced);
  price_transfer(micro_op, {origin, micro_op.box.shape}, priced);
}

void Timer::book(PricedOp& priced) {
  const double times = real(priced.unbooked[0] + priced.unbooked[1]);
  if (times == 0 || timing_.work.empty()) return;
  CoreWork& core = timing_.work[core_];
  PipeWork& pipe = core.pipes[static_cast<std::size_t>(priced.pipe)];
  for (const int off_line : {0, 1})
    pipe.cost.add(priced.cost[off_line], real(std::exchange(priced.unbooked[off_line], 0)));
  pipe.micro_ops += times;
  pipe.bursts += real(priced.bursts.count) * times;
  pipe.payload_bytes += real(priced.payload_bytes) * times;
  pipe.moved_bytes += real(moved_bytes(timing_.program.machine.model(), priced.bursts)) * times;
  core.memory.add(priced.shared_cost, times);
}

void Timer::book_work() {
  if (timing_.work.empty()) return;
  cache_.for_each([&](Code& code) {
    for (PricedOp& priced : code.ops) book(priced);
  });
}

template <bool Observed>
void Timer::time_tiles(const TileRun& run, int64_t count, std::vector<PricedOp>& ops) {
  CoreClock& clock = timing_.clocks[run.core];
  const int slots = timing_.kernel.stream->slots();
  int slot = run.slot;
  for (int64_t tile = 0; tile < count; ++tile) {
    for (int op = run.first_op; op < run.end_op; ++op) {
      PricedOp& priced = ops[op];
      if (priced.varies) follow_box(run, tile, op, priced);
      const int off_line = (priced.address & priced.line_mask) == 0 ? 0 : 1;
      const CoreClock::Demand& demand = priced.demand[off_line];
      ++priced.unbooked[off_line];
      const int64_t start =
          clock.issue(priced.pipe, priced.dst.in_slot(slot), priced.a.in_slot(slot), priced.b.in_slot(slot), demand);
      priced.address += priced.address_stride;
      if constexpr (Observed) {
        const int64_t end = clock.pipe(priced.pipe).free_at;
        observer_({run, tile, op, start, end, end - start - demand.cycles});
      }
    }
    if (++slot == slots) slot = 0;
  }
}

/// All that timing some tiles of a run reads or changes, for `RunMemo`.
struct Timer::Stretch {
  CoreClock& clock;
  Code& code;
  int64_t count;
  int slot;

  int64_t now() const { return clock.pipe(Pipe::MTE2).free_at; }

  template <typename Visit>
  void for_each_input(const Visit& visit) const {
    visit(count);
    visit(slot);
    for (const PricedOp& priced : code.ops) {
      visit(priced.address & priced.line_mask);
      visit(priced.address_stride & priced.line_mask);
    }
  }

  template <typename Visit>
  void for_each_time(const Visit& visit) const {
    clock.for_each_time(code.buffers, code.uses_vector_pipe, visit);
  }

  template <typename Visit>
  void for_each_counter(const Visit& visit) const {
    clock.for_each_counter(visit);
    for (PricedOp& priced : code.ops) std::ranges::for_each(priced.unbooked, visit);
  }
};

void Timer::prepare_memo(const TileRun& run, Code& code) const {
  constexpr int64_t tiles_worth_memos = 1024;
  const std::vector<PricedOp>& ops = code.ops;
  const auto runs_on = [&](Pipe pipe) { return std::ranges::find(ops, pipe, &PricedOp::pipe) != ops.end(); };
  // Without both kinds of transfer, the idle pipe's time falls ever further behind and no state comes twice.
  code.can_repeat = timing_.kernel.tiles >= tiles_worth_memos && run.code_id >= 0 && runs_on(Pipe::MTE2) &&
                    runs_on(Pipe::MTE3) && std::ranges::none_of(ops, &PricedOp::varies);
  if (!code.can_repeat) return;
  code.uses_vector_pipe = runs_on(Pipe::V);
  for (const PricedOp& priced : ops) {
    for (const Placement& operand : {priced.dst, priced.a, priced.b}) {
      for (int slot = 0; operand.first >= CoreClock::first_buffer && slot < timing_.kernel.stream->slots(); ++slot) {
        if (std::ranges::find(code.buffers, operand.in_slot(slot)) == code.buffers.end())
          code.buffers.push_back(operand.in_slot(slot));
      }
    }
  }
}

void Timer::time_in_stretches(const TileRun& run, Code& code) {
  // A multiple of every slot count and of most periods of alignment, so that each stretch starts like the last.
  constexpr int64_t longest = 96;
  CoreClock& clock = timing_.clocks[run.core];
  for (int64_t left = run.count; left > 0; left -= longest) {
    const int64_t count = std::min(left, longest);
    int64_t advance = count;
    clock.forget_dead_gaps();
    code.memo.repeat_or_run(Stretch{clock, code, count, run.slot}, [&] {
      time_tiles<false>(run, count, code.ops);
      advance = 0;
    });
    for (PricedOp& priced : code.ops) priced.address += advance * priced.address_stride;
  }
}

bool Timer::read(const TileRun& run) {
  constexpr int64_t shortest_stretch = 8;
  if (run.core != core_ || run.code_id < 0) book_work();
  core_ = run.core;
  Code& code = cache_.find(run, [&](Code& entry) {
    derive(*run.code, entry.ops);
    prepare_memo(run, entry);
  });
  for (int op = run.first_op; op < run.end_op; ++op) {
    PricedOp& priced = code.ops[op];
    if (!is_transfer(priced.pipe)) continue;
    priced.address = priced.moving.first(run);
    priced.address_stride = priced.moving.stride(run);
  }
  if (observer_) {
    time_tiles<true>(run, run.count, code.ops);
  } else if (code.can_repeat && run.count >= shortest_stretch && run.end_op - run.first_op == std::ssize(code.ops)) {
    time_in_stretches(run, code);
  } else {
    time_tiles<false>(run, run.count, code.ops);
  }
  return timing_.clocks[run.core].end() <= deadline_;
}

}  // namespace tilelab::internal
