// Prices each micro-op of a walk, and feeds it to its core's clock.
#include "timing/timer.hpp"

#include <numeric>
#include <set>
#include <utility>

#include "isa/opcodes.hpp"
#include "program/routes.hpp"
#include "support/arithmetic.hpp"
#include "timing/effort.hpp"

namespace tilelab::internal {

KernelTiming::KernelTiming(const Program& timed_program, const Kernel& timed_kernel, const KernelTotals& totals,
                           const L2Hits& residency)
    : program(timed_program),
      kernel(timed_kernel),
      unit(kernel.unit()),
      pipes(program.machine.model().pipes_of(unit)),
      hits(overall_hits(program.machine.model(), totals.traffic, residency, unit)),
      memory(memory_share(program.machine.model(), kernel.cores, totals.traffic, hits)),
      launching(launch_cost(program.machine.model(), kernel.cores, unit, kernel.loops->tree->bodies.convolves())),
      launch(whole_cycles(launching.cycles)),
      clocks(kernel.cores, CoreClock(program.machine.model(), pipes)) {}

int KernelTiming::critical_core() const {
  return static_cast<int>(std::ranges::max_element(clocks, {}, &CoreClock::end) - clocks.begin());
}

Cost Timer::cost_of(const Transfer& transfer) const {
  return shared_by_pair(transfer_cost(timing_->program.machine.model(), transfer), transfer.pipe, timing_->unit);
}

void Timer::price_transfer(const MicroOp& op, const Box& box, PricedOp& priced) const {
  const MachineModel& machine = timing_->program.machine.model();
  Transfer& transfer = priced.transfer;
  transfer = {priced.pipe, transfer_bursts(machine, priced.storage, op, box), 1,
              timing_->hits.of(op.tensor, priced.pipe.flow())};
  const auto latency = static_cast<int64_t>(latency_of(machine, priced.pipe, transfer.l2_hit));
  priced.prices.clear();
  for (; transfer.alignment <= best_alignment(machine, transfer.bursts); transfer.alignment *= 2) {
    priced.prices.push_back({{whole_cycles(cost_of(transfer).cycles), 0, latency}, main_bytes(machine, transfer)});
  }
  share_memory(priced);
  priced.phase = priced.storage.phase(box.origin);
}

void Timer::share_memory(PricedOp& priced) const {
  const double bytes = priced.has_address ? real(moved_bytes(timing_->program.machine.model(), priced.transfer.bursts))
                                          : priced.l2_bytes;
  if (bytes == 0) return;
  for (Price& price : priced.prices)
    price.demand.shared = whole_cycles(timing_->memory.cycles(bytes, price.main_bytes));
}

void Timer::start_over(KernelTiming& timing, bool remembers) {
  timing_ = &timing;
  remembers_ = remembers;
  effort_ = pricing_effort_ = 0;
  known_loops_.clear();
  first_cores_.clear();
  twinless_left_ = most_twinless;
  cache_.for_each([](Code& code) { code.is_stale = true; });
}

void Timer::derive(const TileCode& code, std::vector<PricedOp>& ops) const {
  const MachineModel& machine = timing_->program.machine.model();
  const KernelLoops& loops = *timing_->kernel.loops;
  ops.resize(code.ops.size());
  for (std::size_t index = 0; index < ops.size(); ++index) {
    const MicroOp& op = code.ops[index];
    PricedOp& priced = ops[index];
    const Route route = route_of(op, timing_->kernel, timing_->program.machine);
    priced.pipe = route.pipe;
    priced.has_address = op.tensor >= 0;
    for (int slot = 0; slot < loops.slots; ++slot) {
      const auto clock_buffer = [&](const View& view, int absent) {
        return view.exists() ? loops.in_slot(view.buffer, slot) + CoreClock::first_buffer : absent;
      };
      CoreClock::Buffers& buffers = priced.buffers[slot];
      buffers.dst = clock_buffer(op.dst, CoreClock::no_target);
      for (std::size_t source = 0; source < source_fields.size(); ++source)
        buffers.sources[source] = clock_buffer(op.*source_fields[source].view, CoreClock::no_source);
      buffers.continues = op.opcode == Opcode::COPY_IN && op.dst.offset * size_of(op.dst.dtype) >= machine.block();
    }
    priced.varies = false;
    if (!priced.has_address) {
      const LocalCost local = local_cost(machine, op, route);
      priced.cost = shared_by_pair(local.cost, priced.pipe, timing_->unit);
      priced.l2_bytes = local.l2_bytes;
      priced.prices.assign(1, {{whole_cycles(priced.cost.cycles), 0, static_cast<int64_t>(local.latency)}});
      share_memory(priced);
      continue;
    }
    priced.storage = Storage(timing_->program.tensors[op.tensor].type);
    priced.varies = !priced.storage.has_fixed_cost(op.box, static_cast<int64_t>(machine.line_bytes.value));
    priced.moving = priced.varies ? MovingAddress() : MovingAddress(priced.storage, op.box, code.offset_maps[index]);
    price_transfer(op, op.box, priced);
  }
}

void Timer::follow_box(const TileRun& run, int64_t tile, int op, PricedOp& priced) {
  const MicroOp& micro_op = run.code->ops[op];
  const Dims origin = moved(micro_op.box.origin, run.code->offset_maps[op], run.offset_of(tile));
  priced.address = priced.storage.address(origin);
  if (priced.storage.phase(origin) == priced.phase) return;
  effort_ += effort::pricing;
  book(priced);
  price_transfer(micro_op, {origin, micro_op.box.shape}, priced);
}

void Timer::book(PricedOp& priced) {
  if (timing_->work.empty()) return;
  const MachineModel& machine = timing_->program.machine.model();
  CoreWork& core = timing_->work[core_];
  PipeWork& pipe = core.pipes[priced.pipe.index()];
  for (std::size_t index = 0; index < priced.prices.size(); ++index) {
    const double times = real(std::exchange(priced.prices[index].unbooked, 0));
    if (times == 0) continue;
    pipe.micro_ops += times;
    if (!priced.has_address) return pipe.cost.add(priced.cost, times);
    Transfer transfer = priced.transfer;
    transfer.alignment = int64_t{1} << index;
    const double bytes = real(moved_bytes(machine, transfer.bursts));
    const Cost shared = timing_->memory.cost(bytes, main_bytes(machine, transfer));
    pipe.cost.add(cost_of(transfer), times);
    pipe.bursts += real(transfer.bursts.count) * times;
    pipe.payload_bytes += real(transfer.bursts.count * transfer.bursts.length) * times;
    pipe.moved_bytes += bytes * times;
    pipe.latency += real(priced.prices[index].demand.latency) * times;
    core.memory.add(shared, times);
    core.wasted_memory += (shared.cycles - timing_->memory.cost(bytes, bytes * (1 - transfer.l2_hit)).cycles) * times;
  }
}

void Timer::book_work() {
  if (timing_->work.empty()) return;
  cache_.for_each([&](Code& code) {
    for (PricedOp& priced : code.ops) book(priced);
  });
}

template <bool Observed>
void Timer::time_tiles(const TileRun& run, int64_t count, std::vector<PricedOp>& ops) {
  CoreClock& clock = timing_->clocks[run.core];
  const int slots = timing_->kernel.loops->slots;
  effort_ += count * (run.end_op - run.first_op);
  int slot = run.slot;
  for (int64_t tile = 0; tile < count; ++tile) {
    for (int op = run.first_op; op < run.end_op; ++op) {
      PricedOp& priced = ops[op];
      if (priced.varies) follow_box(run, tile, op, priced);
      Price& price = priced.price();
      const CoreClock::Demand& demand = price.demand;
      ++price.unbooked;
      const int64_t start = clock.issue(priced.pipe, priced.buffers[slot], demand);
      priced.address += priced.address_stride;
      if constexpr (Observed) {
        const int64_t end = clock.times(priced.pipe).free_at;
        observer_({run, tile, op, priced.pipe, start, end, end - start - demand.cycles});
      }
    }
    if (++slot == slots) slot = 0;
  }
}

/// All that timing some tiles of a run reads or changes, for `RunMemo`.
struct Timer::Stretch {
  CoreClock& clock;
  Code& code;
  std::span<PricedOp> ops;
  int64_t count;
  int slot;

  int64_t now() const { return clock.times(code.pipes[0]).free_at; }

  template <typename Visit>
  void for_each_input(const Visit& visit) const {
    visit(count);
    visit(slot);
    for (const PricedOp& priced : ops) {
      if (!priced.has_address) continue;
      visit(priced.address & priced.address_mask());
      visit(priced.address_stride & priced.address_mask());
    }
  }

  template <typename Visit>
  void for_each_time(const Visit& visit) const {
    clock.for_each_time(code.pipes, code.buffers, visit);
  }

  template <typename Visit>
  void for_each_counter(const Visit& visit) const {
    clock.for_each_counter(visit);
    for (PricedOp& priced : ops) {
      for (Price& price : priced.prices) visit(price.unbooked);
    }
  }
};

/// The first long run of a code settles which of its micro-ops the memo is for: all, or a reduction's body.
bool Timer::can_repeat(const TileRun& run, Code& code) const {
  constexpr int64_t tiles_worth_memos = 1024;
  constexpr int64_t shortest_stretch = 8;
  if (!remembers_ || timing_->kernel.tiles < tiles_worth_memos || run.count < shortest_stretch || run.code_id < 0)
    return false;
  const std::pair range(run.first_op, run.end_op);
  if (code.repeated.second > 0) return code.repeated == range && !code.pipes.empty();
  code.repeated = range;

  const auto ops = std::span(code.ops).subspan(run.first_op, run.end_op - run.first_op);
  // The memory's turns depend on when each pipe that loads is free, so the stretch must move them all along.
  const auto is_left_behind = [&](const Pipe& pipe) {
    return pipe.flow() == Flow::load && std::ranges::count(ops, pipe, &PricedOp::pipe) == 0;
  };
  if (std::ranges::any_of(timing_->pipes, is_left_behind) || std::ranges::any_of(ops, &PricedOp::varies)) return false;
  std::set<Pipe> pipes;
  std::set<int> buffers;
  for (const PricedOp& priced : ops) {
    pipes.insert(priced.pipe);
    for (const CoreClock::Buffers& uses : std::span(priced.buffers).first(timing_->kernel.loops->slots)) {
      buffers.insert(uses.dst);
      buffers.insert(uses.sources.begin(), uses.sources.end());
    }
  }
  code.pipes.assign(pipes.begin(), pipes.end());
  code.buffers.assign(buffers.lower_bound(CoreClock::first_buffer), buffers.end());
  return true;
}

void Timer::time_in_stretches(const TileRun& run, Code& code) {
  // A multiple of every slot count and of most periods of alignment, so that each stretch starts like the last.
  constexpr int64_t longest = 96;
  CoreClock& clock = timing_->clocks[run.core];
  const auto ops = std::span(code.ops).subspan(run.first_op, run.end_op - run.first_op);
  for (int64_t left = run.count; left > 0; left -= longest) {
    const int64_t count = std::min(left, longest);
    effort_ += effort::looking_up_a_stretch;
    int64_t advance = count;
    clock.forget_the_past();
    code.memo.repeat_or_run(Stretch{clock, code, ops, count, run.slot}, [&] {
      time_tiles<false>(run, count, code.ops);
      advance = 0;
    });
    for (PricedOp& priced : ops) priced.address += advance * priced.address_stride;
  }
}

/// All that timing a whole loop reads or changes, for `RunMemo`.
struct Timer::LoopState {
  CoreClock& clock;
  const std::vector<Pipe>& pipes;
  const KnownLoop& known;
  const WholeLoop& whole;

  int64_t now() const { return clock.end(); }

  template <typename Visit>
  void for_each_input(const Visit& visit) const {
    visit(whole.slot + 1);
    for (const PricedOp* priced : known.ops) {
      if (priced->has_address) visit(priced->moving.at(whole.offset) & priced->address_mask());
    }
  }
  template <typename Visit>
  void for_each_time(const Visit& visit) const {
    clock.for_each_time(pipes, known.buffers, visit);
  }
  template <typename Visit>
  void for_each_counter(const Visit& visit) const {
    clock.for_each_counter(visit);
    for (PricedOp* priced : known.ops) {
      for (Price& price : priced->prices) visit(price.unbooked);
    }
  }
};

/// Returns whether the loop can be remembered now. That takes one walk through each of its bodies first.
bool Timer::prepare(const WholeLoop& whole, KnownLoop& known) {
  constexpr std::size_t most_ops = 256;
  if (!known.can_repeat || !known.ops.empty()) return known.can_repeat;
  std::vector<PricedOp*> ops;
  for (int id = whole.first_code; id < whole.end_code && ops.size() <= most_ops; ++id) {
    Code* code = cache_.known(id);
    if (code == nullptr || code->is_stale) return false;
    for (PricedOp& priced : code->ops) ops.push_back(&priced);
  }
  known.ops = std::move(ops);
  known.buffers.resize(timing_->kernel.ub.size());
  std::iota(known.buffers.begin(), known.buffers.end(), CoreClock::first_buffer);
  return known.can_repeat = known.ops.size() <= most_ops && std::ranges::none_of(known.ops, &PricedOp::varies);
}

bool Timer::read_loop(const WholeLoop& whole, const std::function<bool()>& walk) {
  if (observer_ || !remembers_) return walk();
  KnownLoop& known = known_loops_[{whole.loop, whole.first_code}];
  if (!prepare(whole, known)) return walk();
  if (whole.core != core_) book_work();
  core_ = whole.core;
  CoreClock& clock = timing_->clocks[whole.core];
  clock.prepare(timing_->kernel.ub.size());
  clock.forget_the_past();
  known.memo.repeat_or_run(LoopState{clock, timing_->pipes, known, whole}, walk);
  return true;
}

Timer::Code& Timer::code_of(const TileRun& run) {
  Code& code = cache_.find(run, [&](Code& entry) {
    derive(*run.code, entry.ops);
    entry.is_stale = false;
    (run.code_id < 0 ? effort_ : pricing_effort_) += std::ssize(entry.ops) * effort::pricing_at_each_alignment;
  });
  if (std::exchange(code.is_stale, false)) {
    code.memo = {};
    for (PricedOp& priced : code.ops) share_memory(priced);
    pricing_effort_ += std::ssize(code.ops);
  }
  return code;
}

bool Timer::read(const TileRun& run) {
  if (run.core != core_ || run.code_id < 0) book_work();
  core_ = run.core;
  Code& code = code_of(run);
  timing_->clocks[run.core].prepare(timing_->kernel.ub.size());
  effort_ += effort::starting_a_run;
  for (int op = run.first_op; op < run.end_op; ++op) {
    PricedOp& priced = code.ops[op];
    if (!priced.has_address) continue;
    priced.address = priced.moving.at(run.offset);
    priced.address_stride = priced.moving.stride(run.axis, run.stride);
  }
  if (run.first_op == run.end_op) return true;
  if (observer_) {
    time_tiles<true>(run, run.count, code.ops);
  } else if (can_repeat(run, code)) {
    time_in_stretches(run, code);
  } else {
    time_tiles<false>(run, run.count, code.ops);
  }
  return true;
}

void Timer::time_walks(int begin, int end) {
  for (int walk = begin; walk < end; ++walk) {
    if (const int twin = end - begin > 1 && !observer_ ? twin_of(walk) : walk; twin != walk) {
      timing_->clocks[walk] = timing_->clocks[twin];
      if (!timing_->work.empty()) timing_->work[walk] = timing_->work[twin];
    } else {
      timing_->kernel.loops->walk(walk, *this);
      book_work();
    }
  }
}

}  // namespace tilelab::internal
