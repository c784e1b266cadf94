// Times each case's points in parallel, or one shard of them.
#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>
#include <tilelab/version.hpp>

#include "suite/selection.hpp"
#include "suite/stable_hash.hpp"
#include "support/arithmetic.hpp"
#include "support/option_name.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"
#include "sweep/grid.hpp"
#include "sweep/ranking.hpp"
#include "sweep/rerun_command.hpp"

namespace tilelab::internal {
namespace {

struct PlannedSweep {
  Experiment experiment;
  SweepGrid grid;
  int64_t total_points;
};

int64_t points_in_shard(int64_t total, Shard shard) {
  return ceil_div(std::max<int64_t>(total - shard.index + 1, 0), shard.count);
}

PlannedSweep plan_sweep(const Case& source, const Overrides& overrides) {
  Experiment experiment = read_experiment(source, overrides);
  SweepGrid grid = read_sweep_grid(source, experiment, overrides);
  const int64_t total_points = grid.size();
  return {std::move(experiment), std::move(grid), total_points};
}

SweepCase sweep_case(const Case& source, const PlannedSweep& plan, const SweepOptions& options,
                     const std::function<void()>& count_point) {
  SweepCase swept{.name = source.name(),
                  .cache = plan.experiment.options.cache,
                  .sweeps_machine = plan.grid.sweeps_machine,
                  .total_points = plan.total_points};
  swept.points.resize(points_in_shard(plan.total_points, options.shard));
  // A verified point holds its tensors, so verified points run one at a time, each on all the threads.
  for_each_range(std::ssize(swept.points), options.verify ? 1 : options.threads, [&](int64_t begin, int64_t end) {
    for (int64_t place = begin; place < end; ++place) {
      const int64_t index = place * options.shard.count + options.shard.index - 1;
      swept.points[place] = time_point(plan.experiment, plan.grid.at(index), options).point;
      swept.points[place].index = index;
      count_point();
    }
  });
  swept.best = best_point(swept.points);
  if (!swept.best) return swept;
  SweepSetting setting = plan.grid.at(swept.points[*swept.best].index);
  TimedPoint best = time_point(plan.experiment, setting, options);
  swept.advice = std::move(best.advice);
  swept.warnings = std::move(best.warnings);
  setting.schedule = plan.experiment.options.forced;
  swept.default_point = time_point(plan.experiment, setting, {}).point;
  swept.default_rank = rank_of_default(swept);
  return swept;
}

std::vector<std::string> reproducing_flags(const SuiteFile& file, const Overrides& overrides,
                                           std::vector<std::string> flags) {
  // A model's symbols are gone once it is imported, so no point has them.
  for (const auto& [name, value] : file.bound) add_flag(flags, "--set", fmt::format("{}={}", name, value));
  if (overrides.machine && std::ranges::find(flags, "--machine") == flags.end())
    flags.insert(flags.end(), {"--machine", overrides.machine->name()});
  if (!overrides.target.empty()) flags.insert(flags.end(), {"--target", overrides.target});
  if (overrides.cache) flags.insert(flags.end(), {"--cache", std::string(to_string(*overrides.cache))});
  if (overrides.schedule.l1_depth)
    flags.insert(flags.end(), {"--l1-depth", std::to_string(*overrides.schedule.l1_depth)});
  if (overrides.schedule.fuse == false) flags.emplace_back("--no-fuse");
  return flags;
}

/// Everything that the points depend on, apart from the experiment file.
Json sweep_identity(const PlannedSweep& plan) {
  const LowerOptions& options = plan.experiment.options;
  const Schedule& forced = options.forced;
  Json identity = Json::array({forced.tile, forced.cores.value_or(0), forced.buffers.value_or(0),
                               forced.fuse ? Json(*forced.fuse) : Json(), to_string(options.cache)});
  if (forced.l1_depth) identity.push_back(*forced.l1_depth);
  for (const auto& [name, values] : plan.grid.symbols) identity.push_back(Json::array({name, values}));
  for (const auto& [label, machine] : plan.grid.machines) identity.push_back(Json::array({label, machine.hash()}));
  return identity;
}

}  // namespace
}  // namespace tilelab::internal

namespace tilelab {

SweepReport sweep(const Suite& suite, const Overrides& overrides, const SweepOptions& options) {
  using namespace internal;
  const Shard shard = options.shard;
  if (shard.index < 1 || shard.index > shard.count) {
    throw Error(option_name("shard"),
                fmt::format("there is no shard {}/{}. Give I/N with I from 1 to N.", shard.index, shard.count));
  }
  const std::vector<const Case*> sources = select_cases(suite, overrides);
  SweepReport report{.file = suite.file().path,
                     .is_suite = suite.file().lists_cases(),
                     .flags = reproducing_flags(suite.file(), overrides, options.flags),
                     .shard = shard,
                     .cases = std::vector<SweepCase>(sources.size())};
  const auto attempt = [&](std::size_t place, const std::function<void()>& work) {
    if (const auto failure = failure_of(*sources[place], work))
      report.cases[place] = {.name = failure->name, .error = failure->error};
  };

  int64_t total = 0;
  std::map<std::size_t, PlannedSweep> plans;
  Json identity = Json::array({version(), options.verify, suite.file().document});
  for (std::size_t place = 0; place < sources.size(); ++place) {
    identity.push_back(sources[place]->name());
    attempt(place, [&] {
      const PlannedSweep& plan = plans.emplace(place, plan_sweep(*sources[place], overrides)).first->second;
      total += points_in_shard(plan.total_points, shard);
      identity.push_back(sweep_identity(plan));
    });
  }
  report.fingerprint = fmt::format("{:016x}", stable_hash(compact(identity)));
  std::mutex mutex;
  int64_t done = 0;
  const auto count_point = [&] {
    const std::scoped_lock lock(mutex);
    if (options.progress) options.progress(++done, total);
  };
  for (const auto& planned : plans) {
    const std::size_t place = planned.first;
    attempt(place, [&] { report.cases[place] = sweep_case(*sources[place], planned.second, options, count_point); });
  }
  return report;
}

}  // namespace tilelab
