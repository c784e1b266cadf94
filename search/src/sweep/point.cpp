// Times one point of a sweep, and verifies it if asked.
#include <fmt/core.h>

#include <algorithm>

#include "run/run_program.hpp"
#include "run/warnings.hpp"
#include "suite/stable_hash.hpp"
#include "support/text.hpp"
#include "sweep/grid.hpp"

namespace tilelab::internal {
namespace {

SweepPoint untimed_point(const SweepSetting& setting) {
  const Schedule& given = setting.schedule;
  return {.tile = given.tile,
          .cores = given.cores.value_or(0),
          .buffers = given.buffers.value_or(0),
          .fixes_tile = !given.tile.empty(),
          .fixes_cores = given.cores.has_value(),
          .fixes_buffers = given.buffers.has_value(),
          .machine = setting.machine->label,
          .symbols = setting.symbols};
}

void record_timing(SweepPoint& point, const Report& report) {
  point.cycles = report.cycles;
  point.bound_cycles = report.bound_cycles;
  point.limit = report.limit;
  point.violations = report.violations;
  if (report.kernels.empty()) return;
  std::string schedules;
  for (const KernelReport& kernel : report.kernels)
    schedules += fmt::format("{} {} {};", to_string(kernel.tile), kernel.cores, kernel.buffers);
  point.schedule_id = static_cast<std::uint32_t>(stable_hash(schedules));
  const KernelReport& slowest = *std::ranges::max_element(report.kernels, {}, &KernelReport::cycles);
  if (!point.fixes_tile) point.tile.assign(slowest.tile.begin(), slowest.tile.end());
  if (!point.fixes_cores) point.cores = slowest.cores;
  if (!point.fixes_buffers) point.buffers = slowest.buffers;
}

void verify_point(TimedPoint& timed, const Program& program, const Experiment& experiment, int threads) {
  SweepPoint& point = timed.point;
  try {
    const CaseReport report = run_program(program, experiment.graph.data, {.threads = threads}, &experiment);
    timed.warnings = report.warnings;
    for (const OutputReport& output : report.outputs) {
      if (!output.mismatch) continue;
      point.status = Status::mismatch;
      point.error = fmt::format("output {} differs from the reference.", quote(output.name));
    }
  } catch (const Fault& fault) {
    point.status = Status::fault;
    point.error = fault.what();
  }
}

}  // namespace

TimedPoint time_point(Experiment experiment, const SweepSetting& setting, const SweepOptions& options) {
  experiment.machine = setting.machine->machine;
  experiment.options.forced = setting.schedule.over(experiment.options.forced);
  for (const auto& [name, value] : setting.symbols) experiment.options.symbols[name] = value;
  TimedPoint timed{untimed_point(setting)};
  SweepPoint& point = timed.point;
  std::optional<Program> program;
  try {
    program = experiment.lowered();
    Report report = time_program(*program, 1);
    record_timing(point, report);
    timed.advice = std::move(report.advice);
    timed.warnings = program_warnings(*program, &experiment);
  } catch (const Error& error) {
    point.status = Status::error;
    point.error = error.message();
  } catch (const Fault& fault) {
    point.status = Status::fault;
    point.error = fault.what();
  }
  if (options.verify && point.ok()) verify_point(timed, *program, experiment, options.threads);
  return timed;
}

}  // namespace tilelab::internal
