// Tunes a suite's cases in parallel, runs them, and saves the result.
#include <nlohmann/json.hpp>
#include <tilelab/tune.hpp>

#include "report/log.hpp"
#include "report/report_json.hpp"
#include "run/run_cases.hpp"
#include "run/run_program.hpp"
#include "suite/selection.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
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
    result.failure = std::current_exception();  // rethrown when the case's turn to run comes
  }
  return result;
}

void save_as_new_file(const internal::SuiteFile& file, const std::vector<const internal::Case*>& cases,
                      const std::vector<TunedCase>& tuned, const std::filesystem::path& path) {
  internal::Json::array_t saved;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const TunedCase& done = tuned[index];
    saved.push_back(
        done.failure ? moved_experiment(*cases[index], path.parent_path())
                     : standalone_experiment(*cases[index], *done.experiment, done.tuned.tuning, path.parent_path()));
  }
  internal::write_file(path, internal::pretty(file.lists_cases() ? internal::Json{{"cases", saved}} : saved.front()));
}

/// Cases that failed, or weren't chosen, stay as they were.
void save_in_place(const internal::SuiteFile& file, const std::vector<const internal::Case*>& cases,
                   const std::vector<TunedCase>& tuned) {
  std::vector<internal::Json> saved;
  std::size_t next = 0;
  for (const internal::Case& source : file.cases) {
    const TunedCase* done = next < cases.size() && cases[next] == &source ? &tuned[next++] : nullptr;
    saved.push_back(done != nullptr && !done->failure
                        ? rescheduled_experiment(source, *done->experiment, done->tuned.tuning)
                        : source.merged());
  }
  update_schedules(file, saved);
}

}  // namespace

std::vector<CaseReport> tune(const Suite& suite, const Overrides& overrides, const RunOptions& options,
                             const std::filesystem::path& save) {
  const std::vector<const internal::Case*> cases = internal::cases_to_run(suite, overrides, options, save);
  std::error_code absent;
  const bool in_place = std::filesystem::equivalent(save, suite.file().path, absent);
  if (in_place) editable_text(suite.file());  // refuses before the search
  std::vector<TunedCase> tuned(cases.size());
  const internal::Allowance allowance(options.search, options.threads);
  std::atomic<int64_t> left = std::ssize(cases);
  internal::for_each_range(std::ssize(cases), options.threads, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index)
      tuned[index] = tune_case(*cases[index], overrides, allowance.parallel_part(left--, std::ssize(cases)));
  });

  std::vector<CaseReport> reports = internal::run_cases(cases, options, [&](std::size_t index) {
    if (tuned[index].failure) std::rethrow_exception(tuned[index].failure);
    return internal::LoweredForRun{tuned[index].tuned.program, *tuned[index].experiment, 0, tuned[index].tuned.tuning};
  });
  if (save.empty() || std::ranges::none_of(reports, &CaseReport::ran)) return reports;

  if (!in_place) {
    save_as_new_file(suite.file(), cases, tuned, save);
    return reports;
  }
  save_in_place(suite.file(), cases, tuned);
  if (!overrides.symbols.empty() || overrides.machine || overrides.cache || !overrides.target.empty()) {
    std::ranges::find_if(reports, &CaseReport::ran)
        ->warnings.emplace_back(
            "only schedules were saved. The file keeps its own symbols, machine, target and cache, so override them "
            "again to get these cycles.");
  }
  return reports;
}

}  // namespace tilelab
