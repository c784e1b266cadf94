// The commands that report case by case: run, replay, tune, lower and emit.
#include <tilelab/baseline.hpp>
#include <tilelab/emit.hpp>
#include <tilelab/replay.hpp>
#include <tilelab/tune.hpp>

#include "console.hpp"
#include "interrupts.hpp"
#include "listing/listing.hpp"
#include "support/text.hpp"

namespace tilelab::cli {
namespace {

using Work = std::function<std::vector<CaseReport>(const RunOptions&)>;

/// Reads the baseline first, so that a bad baseline stops the command before anything runs.
ExitStatus report_cases(const Options& options, const Work& work) {
  if (options.baseline.empty()) {
    if (options.max_regress || options.strict) {
      throw Error(options.strict ? "--strict" : "--max-regress",
                  "it needs cycles to compare with. Add --baseline REPORT.");
    }
    const std::vector<CaseReport> reports = work(options.run);
    print(options.json ? to_json(reports) : to_text(reports));
    return conclude(reports);
  }
  const Baseline baseline = Baseline::load(options.baseline);
  const auto compare = [&](std::span<const CaseReport> reports) {
    BaselineComparison made = baseline.compare(reports, options.max_regress.value_or(0), options.overrides.cases);
    made.strict = options.strict;
    return made;
  };
  RunOptions own = options.run;
  own.html_failure = [&](std::span<const CaseReport> reports) { return failure_text(compare(reports)); };
  const std::vector<CaseReport> reports = work(own);
  const BaselineComparison comparison = compare(reports);
  print(options.json ? to_json(reports, comparison) : to_text(reports) + "\n" + to_text(comparison));
  if (options.json && comparison.failed())
    complain("error", "the comparison with the baseline fails:\n" + to_text(comparison));
  return std::max(conclude(reports), comparison.failed() ? ExitStatus::failure : ExitStatus::success);
}

}  // namespace

ExitStatus run_command(const Options& options) {
  return report_cases(options, [&](const RunOptions& own) { return run(read_suite(options), options.overrides, own); });
}

ExitStatus replay_command(const Options& options) {
  return report_cases(options,
                      [&](const RunOptions& own) { return std::vector{replay(options.file, options.overrides, own)}; });
}

ExitStatus tune_command(const Options& options) {
  return report_cases(options, [&](RunOptions own) {
    const Suite suite = read_suite(options);
    ProgressBar bar;
    own.search = watched(own.search, true, bar);
    return tune(suite, options.overrides, own, options.save);
  });
}

ExitStatus emit_command(const Options& options) {
  const std::vector<CaseReport> reports = emit(read_suite(options), options.run.out, options.overrides, options.emit);
  print(options.json ? to_json(reports) : to_text(reports));
  if (const auto written = std::ranges::count(reports, Status::ok, &CaseReport::status); written > 0 && !options.json) {
    print("\nWrote " + internal::counted(written, "project") + " in " + internal::printable(options.run.out.string()) +
          ". Start at kernels.cpp; README.md says how to build and check it.\n");
  }
  return conclude(reports);
}

ExitStatus lower_command(const Options& options) {
  const ListingOptions listing{.all = options.all, .save = options.save, .unroll = options.unroll};
  internal::ListingSinks sinks;
  (options.json ? sinks.json : sinks.text) = print;
  return conclude(internal::list_programs(read_suite(options), options.overrides, listing, sinks));
}

}  // namespace tilelab::cli
