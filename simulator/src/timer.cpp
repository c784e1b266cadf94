#include "timer.hpp"

#include <tilelab/internal/arithmetic.hpp>
#include <utility>

namespace tilelab::internal {
namespace {

MemoryShare memory_share(const MachineModel& machine, int cores, const Survey& survey, const L2Hits& hits) {
  double read = 0;
  double written = 0;
  for (const TensorTraffic& traffic : survey.traffic) {
    read += real(traffic.read) * (1 - hits.of(traffic.tensor, Pipe::MTE2));
    written += real(traffic.written) * (1 - hits.of(traffic.tensor, Pipe::MTE3));
  }
  return {machine, cores, read, written};
}

}  // namespace

KernelTiming::KernelTiming(const Program& timed_program, const Kernel& timed_kernel, const Survey& survey,
                           const L2Hits& residency)
    : program(timed_program),
      kernel(timed_kernel),
      hits(overall_hits(program.machine.model(), survey, residency)),
      memory(memory_share(program.machine.model(), kernel.cores, survey, hits)),
      launch(whole_cycles(launch_cost(program.machine.model(), kernel.cores).cycles)),
      clocks(kernel.cores, CoreClock(kernel.ub.size())) {}

int KernelTiming::critical_core() const {
  return static_cast<int>(std::ranges::max_element(clocks, {}, &CoreClock::end) - clocks.begin());
}

void Timer::price_transfer(const MicroOp& op, const Box& box, Step& step) const {
  const MachineModel& machine = timing_.program.machine.model();
  const auto line_bytes = static_cast<int64_t>(machine.line_bytes.value);
  const double hit = timing_.hits.of(op.tensor, step.pipe);
  step.bursts = transfer_bursts(step.storage, op, box);
  step.payload_bytes = volume(box.shape) * step.storage.element_size();
  step.shared_cost = timing_.memory.cost(real(step.bursts.moved_bytes), hit);
  for (const int off_line : {0, 1}) {
    const bool aligned = off_line == 0 && is_aligned(line_bytes, 0, step.bursts);
    step.cost[off_line] = transfer_cost(machine, step.pipe, step.bursts, aligned, hit);
    step.demand[off_line] = {whole_cycles(step.cost[off_line].cycles), whole_cycles(step.shared_cost.cycles)};
  }
  step.line_mask = is_aligned(line_bytes, 0, step.bursts) ? line_bytes - 1 : 0;
  step.phase = step.storage.phase(box.origin);
}

void Timer::derive(const TileCode& code, std::vector<Step>& steps) const {
  const auto clock_buffer = [&](const View& view, int absent) {
    if (!view.exists()) return Placement{absent, 0};
    const Placement placement = timing_.kernel.stream->placement(view.buffer);
    return Placement{placement.first + CoreClock::first_buffer, placement.step};
  };
  steps.assign(code.ops.size(), {});
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const MicroOp& op = code.ops[index];
    Step& step = steps[index];
    step.pipe = info(op.opcode).pipe;
    step.dst = clock_buffer(op.dst, CoreClock::no_target);
    step.a = clock_buffer(op.a, CoreClock::no_source);
    step.b = clock_buffer(op.b, CoreClock::no_source);
    if (step.pipe == Pipe::V) {
      step.cost[0] = vector_cost(timing_.program.machine.model(), op);
      step.demand[0].cycles = whole_cycles(step.cost[0].cycles);
      continue;
    }
    step.storage = Storage(timing_.program.tensors[op.tensor].type);
    step.varies = !step.storage.is_linear();
    if (!step.varies) step.moving = MovingAddress(step.storage, op.box, code.motions[index]);
    price_transfer(op, op.box, step);
  }
}

void Timer::follow_box(const TileRun& run, int64_t tile, int op, Step& step) {
  const MicroOp& micro_op = run.code->ops[op];
  const Dims origin = moved(micro_op.box.origin, run.code->motions[op], run.moves_of(tile));
  step.address = step.storage.address(origin);
  if (step.storage.phase(origin) == step.phase) return;
  book(step);
  price_transfer(micro_op, {origin, micro_op.box.shape}, step);
}

void Timer::book(Step& step) {
  const double times = real(step.unbooked[0] + step.unbooked[1]);
  if (times == 0 || timing_.work.empty()) return;
  CoreWork& core = timing_.work[core_];
  PipeWork& pipe = core.pipes[static_cast<std::size_t>(step.pipe)];
  for (const int off_line : {0, 1}) pipe.cost.add(step.cost[off_line], real(std::exchange(step.unbooked[off_line], 0)));
  pipe.micro_ops += times;
  pipe.bursts += real(step.bursts.count) * times;
  pipe.payload_bytes += real(step.payload_bytes) * times;
  pipe.moved_bytes += real(step.bursts.moved_bytes) * times;
  core.memory.add(step.shared_cost, times);
}

void Timer::book_work() {
  if (timing_.work.empty()) return;
  cache_.for_each([&](Code& code) {
    for (Step& step : code.steps) book(step);
  });
}

template <bool Observed>
void Timer::time_tiles(const TileRun& run, int64_t count, std::vector<Step>& steps) {
  CoreClock& clock = timing_.clocks[run.core];
  const int slots = timing_.kernel.stream->slots();
  int slot = run.slot;
  for (int64_t tile = 0; tile < count; ++tile) {
    for (int op = run.first_op; op < run.end_op; ++op) {
      Step& step = steps[op];
      if (step.varies) follow_box(run, tile, op, step);
      const int off_line = (step.address & step.line_mask) == 0 ? 0 : 1;
      const CoreClock::Demand& demand = step.demand[off_line];
      ++step.unbooked[off_line];
      const int64_t start =
          clock.issue(step.pipe, step.dst.in_slot(slot), step.a.in_slot(slot), step.b.in_slot(slot), demand);
      step.address += step.address_step;
      if constexpr (Observed) {
        const int64_t end = clock.pipe(step.pipe).free_at;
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
    for (const Step& step : code.steps) {
      visit(step.address & step.line_mask);
      visit(step.address_step & step.line_mask);
    }
  }

  template <typename Visit>
  void for_each_time(const Visit& visit) const {
    clock.for_each_time(code.buffers, code.uses_vector_pipe, visit);
  }

  template <typename Visit>
  void for_each_counter(const Visit& visit) const {
    clock.for_each_counter(visit);
    for (Step& step : code.steps) std::ranges::for_each(step.unbooked, visit);
  }
};

void Timer::prepare_memo(const TileRun& run, Code& code) const {
  constexpr int64_t tiles_worth_memos = 1024;
  const std::vector<Step>& steps = code.steps;
  const auto runs_on = [&](Pipe pipe) { return std::ranges::find(steps, pipe, &Step::pipe) != steps.end(); };
  // Without both kinds of transfer, the idle pipe's time falls ever further behind and no state comes twice.
  code.can_repeat = timing_.kernel.tiles >= tiles_worth_memos && run.code_id >= 0 && runs_on(Pipe::MTE2) &&
                    runs_on(Pipe::MTE3) && std::ranges::none_of(steps, &Step::varies);
  if (!code.can_repeat) return;
  code.uses_vector_pipe = runs_on(Pipe::V);
  for (const Step& step : steps) {
    for (const Placement& operand : {step.dst, step.a, step.b}) {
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
      time_tiles<false>(run, count, code.steps);
      advance = 0;
    });
    for (Step& step : code.steps) step.address += advance * step.address_step;
  }
}

bool Timer::read(const TileRun& run) {
  constexpr int64_t shortest_stretch = 8;
  if (run.core != core_ || run.code_id < 0) book_work();
  core_ = run.core;
  Code& code = cache_.find(run, [&](Code& entry) {
    derive(*run.code, entry.steps);
    prepare_memo(run, entry);
  });
  for (int op = run.first_op; op < run.end_op; ++op) {
    Step& step = code.steps[op];
    if (step.pipe == Pipe::V) continue;
    step.address = step.moving.first(run);
    step.address_step = step.moving.step(run);
  }
  if (observer_) {
    time_tiles<true>(run, run.count, code.steps);
  } else if (code.can_repeat && run.count >= shortest_stretch && run.end_op - run.first_op == std::ssize(code.steps)) {
    time_in_stretches(run, code);
  } else {
    time_tiles<false>(run, run.count, code.steps);
  }
  return timing_.clocks[run.core].end() <= deadline_;
}

}  // namespace tilelab::internal
