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
  step.line_mask = line_bytes - 1;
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
  cache_.for_each([&](std::vector<Step>& steps) {
    for (Step& step : steps) book(step);
  });
}

template <bool Observed>
void Timer::time_tiles(const TileRun& run, std::vector<Step>& steps) {
  CoreClock& clock = timing_.clocks[run.core];
  const int slots = timing_.kernel.stream->slots();
  int slot = run.slot;
  for (int64_t tile = 0; tile < run.count; ++tile) {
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

bool Timer::read(const TileRun& run) {
  if (run.core != core_ || run.code_id < 0) book_work();
  core_ = run.core;
  std::vector<Step>& steps = cache_.find(run, [&](std::vector<Step>& entry) { derive(*run.code, entry); });
  for (int op = run.first_op; op < run.end_op; ++op) {
    Step& step = steps[op];
    if (step.pipe == Pipe::V) continue;
    step.address = step.moving.first(run);
    step.address_step = step.moving.step(run);
  }
  if (observer_) {
    time_tiles<true>(run, steps);
  } else {
    time_tiles<false>(run, steps);
  }
  return timing_.clocks[run.core].end() <= deadline_;
}

}  // namespace tilelab::internal
