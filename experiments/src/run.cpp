#include <tilelab/internal/experiment.hpp>
#include <tilelab/internal/log.hpp>
#include <tilelab/internal/run_program.hpp>
#include <tilelab/internal/selection.hpp>
#include <tilelab/run.hpp>

#include "destination.hpp"
#include "html/run_page.hpp"

namespace tilelab {
namespace {

CaseReport run_case(const internal::Case& source, const Overrides& overrides, RunOptions options,
                    internal::RunPage& page) {
  const internal::Experiment experiment = internal::read_experiment(source, overrides);
  internal::log_step(source.name(), "lowering for " + experiment.machine.name());
  const internal::Stopwatch stopwatch;
  const Program program = experiment.lowered();
  const double lowering_seconds = stopwatch.seconds();

  options.html.clear();  // the cases share one page
  CaseReport report = internal::run_program(program, experiment.graph.data, options);
  report.simulate_seconds += lowering_seconds;
  page.add(program, report);
  return report;
}

}  // namespace

std::vector<CaseReport> run(const Suite& suite, const Overrides& overrides, const RunOptions& options) {
  internal::refuse_contradictions(overrides, options);
  const std::vector<const internal::Case*> cases = internal::select_cases(suite, overrides);
  internal::check_destinations(cases, options);

  internal::RunPage page(options.html, cases.size());
  std::vector<CaseReport> reports;
  for (const internal::Case* source : cases) {
    const RunOptions own = internal::options_for_case(options, *source, cases.size());
    auto failure = internal::failure_of(*source, [&] { reports.push_back(run_case(*source, overrides, own, page)); });
    if (failure) page.add_failure(reports.emplace_back(std::move(*failure)));
  }
  page.save();
  return reports;
}

}  // namespace tilelab
