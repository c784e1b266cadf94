// Lowers and runs a suite's cases one by one, so that a failing case doesn't stop the rest.
#include "html/run_page.hpp"
#include "report/log.hpp"
#include "run/output_paths.hpp"
#include "run/run_cases.hpp"
#include "run/run_program.hpp"
#include "run/suggestions.hpp"
#include "suite/experiment.hpp"
#include "suite/selection.hpp"

namespace tilelab {
namespace internal {

std::vector<const Case*> cases_to_run(const Suite& suite, const Overrides& overrides, const RunOptions& options,
                                      const std::filesystem::path& save) {
  refuse_contradictions(overrides, options);
  std::vector<const Case*> cases = select_cases(suite, overrides);
  FileGuard files = guard_inputs(cases, overrides, options);
  claim_outputs(files, cases, options);
  if (!is_onnx_file(suite.file().path)) files.will_update(suite.file().path);
  files.will_write("save", save);
  return cases;
}

std::vector<CaseReport> run_cases(const std::vector<const Case*>& cases, const RunOptions& options,
                                  const std::function<LoweredForRun(std::size_t)>& lower_case) {
  RunPage page(options.html, cases.size());
  std::vector<CaseReport> reports;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    RunOptions own = options_for_case(options, *cases[index], cases.size());
    own.html.clear();  // the cases share one page
    auto failure = failure_of(*cases[index], [&] {
      const LoweredForRun lowered = lower_case(index);
      CaseReport report = run_program(lowered.program, lowered.experiment.graph.data, own, &lowered.experiment);
      report.simulate_seconds += lowered.lowering_seconds;
      report.count = cases[index]->count();
      report.tuning = lowered.tuning;
      if (!lowered.tuning) report.suggestions = suggestions_for(lowered.experiment, report.report);
      complete_advice(report);
      page.add(lowered.program, report);
      reports.push_back(std::move(report));
    });
    if (failure) page.add({}, reports.emplace_back(std::move(*failure)));
  }
  if (!options.html.empty()) page.save(total_us(reports), options.html_failure ? options.html_failure(reports) : "");
  return reports;
}

}  // namespace internal

std::vector<CaseReport> run(const Suite& suite, const Overrides& overrides, const RunOptions& options) {
  const std::vector<const internal::Case*> cases = internal::cases_to_run(suite, overrides, options);
  return internal::run_cases(cases, options, [&](std::size_t index) {
    internal::Experiment experiment = internal::read_experiment(*cases[index], overrides);
    internal::log_step(cases[index]->name(), "lowering for " + experiment.machine.name());
    const internal::Stopwatch stopwatch;
    Program program = experiment.lowered();
    return internal::LoweredForRun{std::move(program), std::move(experiment), stopwatch.seconds()};
  });
}

}  // namespace tilelab
