// Tunes a suite's cases in parallel, runs them, and saves the result.
#include <nlohmann/json.hpp>
#include <tilelab/tune.hpp>

#include "execution/parallel.hpp"
#include "report/report_json.hpp"
#include "run/log.hpp"
#include "run/run_cases.hpp"
#include "run/run_program.hpp"
#include "suite/selection.hpp"
#include "support/files.hpp"
#include "tuning/tune_graph.hpp"
#include "tuning/tuned_file.hpp"

namespace tilelab {
namespace {

struct TunedCase {
  std::optional<internal::Experiment> experiment;
  Tuned tuned;
  std::exception_ptr failure;
};

TunedCase tune_case(const internal::Case& source, const Overrides& overrides, const internal::Allowance& allowance) {
  TunedCase result;
  try {
    const internal::Experiment& experiment = result.experiment.emplace(internal::read_experiment(source, overrides));
    internal::log_step(source.name(), "tuning for " + experiment.machine.name());
    const internal::Stopwatch stopwatch;
    result.tuned = internal::tune_graph(experiment.graph.function, experiment.schedule, experiment.machine,
                                        experiment.options, allowance);
    result.tuned.tuning.search_seconds = stopwatch.seconds();
  } catch (...) {
    result.failure = std::current_exception();  // it is the case's own, when its turn comes
  }
  return result;
}

}  // namespace

std::vector<CaseReport> tune(const Suite& suite, const Overrides& overrides, const RunOptions& options,
                             const std::filesystem::path& save) {
  const std::vector<const internal::Case*> cases = internal::cases_to_run(suite, overrides, options, save);
  std::vector<TunedCase> tuned(cases.size());
  const internal::Allowance allowance(options.search, options.threads);
  std::atomic<int64_t> left = std::ssize(cases);
  internal::for_each_range(std::ssize(cases), options.threads, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index)
      tuned[index] = tune_case(*cases[index], overrides, allowance.parallel_part(left--, std::ssize(cases)));
  });

  std::vector<CaseReport> reports = internal::run_cases(cases, options, [&](std::size_t index) {
    if (tuned[index].failure) std::rethrow_exception(tuned[index].failure);
    return internal::LoweredForRun{tuned[index].tuned.program, tuned[index].experiment->graph.data, 0,
                                   tuned[index].tuned.tuning};
  });
  if (save.empty() || std::ranges::none_of(reports, &CaseReport::ran)) return reports;

  // Saving over the suite must lose nothing, so cases that failed, or weren't chosen, stay as they were.
  std::error_code absent;
  const bool overwrites_suite = std::filesystem::equivalent(save, suite.file().path, absent);
  internal::Json::array_t saved;
  std::size_t next = 0;
  for (const internal::Case& source : suite.file().cases) {
    const TunedCase* done = next < cases.size() && cases[next] == &source ? &tuned[next++] : nullptr;
    if (done != nullptr && !done->failure) {
      saved.push_back(standalone_experiment(source, *done->experiment, done->tuned.tuning, save.parent_path()));
    } else if (done != nullptr || overwrites_suite) {
      saved.push_back(moved_experiment(source, save.parent_path()));
    }
  }
  const internal::Json document = suite.file().lists_cases() ? internal::Json{{"cases", saved}} : saved.front();
  internal::write_file(save, internal::pretty(document));
  return reports;
}

}  // namespace tilelab
