// The commands that report case by case: run, replay, tune and lower.
#include <tilelab/baseline.hpp>
#include <tilelab/replay.hpp>
#include <tilelab/tune.hpp>

#include "console.hpp"
#include "listing/listing.hpp"

namespace tilelab::cli {
namespace {

/// Reads the baseline first, so that a bad one stops the command before it runs anything.
ExitStatus report_cases(const Options& options, const std::function<std::vector<CaseReport>()>& work) {
  if (options.baseline.empty()) {
    if (options.max_regress || options.strict) {
      throw Error(options.strict ? "--strict" : "--max-regress",
                  "it needs cycles to compare with. Add --baseline REPORT.");
    }
    const std::vector<CaseReport> reports = work();
    print(options.json ? to_json(reports) : to_text(reports));
    return conclude(reports);
  }
  const Baseline baseline = Baseline::load(options.baseline);
  const std::vector<CaseReport> reports = work();
  BaselineComparison comparison = baseline.compare(reports, options.max_regress.value_or(0), options.overrides.cases);
  comparison.strict = options.strict;
  print(options.json ? to_json(reports, comparison) : to_text(reports) + "\n" + to_text(comparison));
  if (options.json && comparison.failed())
    complain("error", "the comparison with the baseline fails:\n" + to_text(comparison));
  return std::max(conclude(reports), comparison.failed() ? ExitStatus::failure : ExitStatus::success);
}

}  // namespace

ExitStatus run_command(const Options& options) {
  return report_cases(options, [&] { return run(read_suite(options), options.overrides, options.run); });
}

ExitStatus replay_command(const Options& options) {
  return report_cases(options, [&] { return std::vector{replay(options.file, options.overrides, options.run)}; });
}

ExitStatus tune_command(const Options& options) {
  return report_cases(options, [&] { return tune(read_suite(options), options.overrides, options.run, options.save); });
}

ExitStatus lower_command(const Options& options) {
  const ListingOptions listing{.all = options.all, .json = options.json, .save = options.save};
  return conclude(internal::list_programs(read_suite(options), options.overrides, listing, print));
}

}  // namespace tilelab::cli
