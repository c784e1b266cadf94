// The commands that report a sweep: sweep and merge.
#include <fmt/core.h>

#include <algorithm>

#include "console.hpp"
#include "progress_bar.hpp"
#include "run/output_paths.hpp"
#include "suite/selection.hpp"
#include "support/text.hpp"

namespace tilelab::cli {
namespace {

CaseReport sweep_outcome(const SweepReport& report, const SweepCase& swept, bool verifies) {
  if (!swept.error.empty()) return {.name = swept.name, .status = Status::error, .error = swept.error};
  if (const auto wrong = std::ranges::find_if(swept.points, &SweepPoint::wrong); wrong != swept.points.end()) {
    const int64_t count = std::ranges::count_if(swept.points, &SweepPoint::wrong);
    return {.name = swept.name,
            .status = Status::fault,
            .error = fmt::format("{} went wrong. The first: {}\nSee it with: {}", internal::counted(count, "point"),
                                 wrong->error, command_for(report, swept, *wrong))};
  }
  if (verifies && !swept.best) {
    return {.name = swept.name,
            .status = Status::fault,
            .error = fmt::format("{}: --verify checked nothing, as {}", internal::shortened(swept.name),
                                 swept.points.empty() ? "this shard has no point. Use fewer shards."
                                                      : "no point fits. The first: " + swept.points.front().error)};
  }
  CaseReport outcome{.name = swept.name, .warnings = swept.warnings};
  if (!swept.best && !swept.points.empty())
    outcome.warnings = {"no point fits. The first: " + swept.points.front().error};
  if (swept.best && swept.points[*swept.best].illegal())
    outcome.warnings.emplace_back("no point is legal on the chip, so the best one's cycles are a what-if.");
  return outcome;
}

void claim_sweep_outputs(internal::FileGuard& files, const Options& options) {
  files.will_write("csv", options.csv);
  files.will_write("html", options.run.html);
}

SweepReport sweep_with_progress(const Suite& suite, const Options& options) {
  ProgressBar bar;
  SweepOptions own = options.sweep;
  own.progress = [&](int64_t done, int64_t total) {
    bar.show(static_cast<double>(done) / static_cast<double>(total),
             fmt::format("{} of {} points", internal::grouped(done), internal::grouped(total)));
  };
  for (const auto& plugin : options.plugins) own.flags.insert(own.flags.end(), {"--plugin", plugin.string()});
  if (!options.machine.empty()) own.flags.insert(own.flags.end(), {"--machine", options.machine});
  return sweep(suite, options.overrides, own);
}

ExitStatus report_sweep(const SweepReport& report, const Options& options) {
  // The report is printed first, so that a file that can't be written doesn't lose a long sweep.
  if (options.json) {
    write_json(report, print);
  } else {
    print(to_text(report));
  }
  if (std::ranges::any_of(report.cases, [](const SweepCase& swept) { return swept.error.empty(); })) {
    if (!options.csv.empty()) save_csv(options.csv, report);
    if (!options.run.html.empty()) save_html(options.run.html, report);
  }
  std::vector<CaseReport> outcomes;
  for (const SweepCase& swept : report.cases) outcomes.push_back(sweep_outcome(report, swept, options.sweep.verify));
  return conclude(outcomes);
}

}  // namespace

ExitStatus sweep_command(const Options& options) {
  const Suite suite = read_suite(options);
  internal::FileGuard files =
      internal::guard_inputs(internal::select_cases(suite, options.overrides), options.overrides);
  claim_sweep_outputs(files, options);
  return report_sweep(sweep_with_progress(suite, options), options);
}

ExitStatus merge_command(const Options& options) {
  internal::FileGuard files;
  for (const auto& report : options.reports) files.will_read("a shard's report", report);
  claim_sweep_outputs(files, options);
  return report_sweep(merge(options.reports), options);
}

}  // namespace tilelab::cli
