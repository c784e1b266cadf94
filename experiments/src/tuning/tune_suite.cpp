#include <tilelab/internal/files.hpp>
#include <tilelab/internal/log.hpp>
#include <tilelab/internal/parallel.hpp>
#include <tilelab/internal/report_json.hpp>
#include <tilelab/internal/run_program.hpp>
#include <tilelab/internal/selection.hpp>
#include <tilelab/tune.hpp>

#include "run_cases.hpp"
#include "tuning/tuned_file.hpp"

namespace tilelab {
namespace {

struct TunedCase {
  std::optional<internal::Experiment> experiment;
  Tuned tuned;
  std::exception_ptr failure;
};

TunedCase tune_case(const internal::Case& source, const Overrides& overrides) {
  TunedCase result;
  try {
    const internal::Experiment& experiment = result.experiment.emplace(internal::read_experiment(source, overrides));
    internal::log_step(source.name(), "tuning for " + experiment.machine.name());
    const internal::Stopwatch stopwatch;
    result.tuned = tune(experiment.graph.function, experiment.schedule, experiment.machine, experiment.options);
    result.tuned.tuning.search_seconds = stopwatch.seconds();
  } catch (...) {
    result.failure = std::current_exception();  // it is the case's own, when its turn comes
  }
  return result;
}

}  // namespace

std::vector<CaseReport> tune(const Suite& suite, const Overrides& overrides, const RunOptions& options,
                             const std::filesystem::path& save) {
  const std::vector<const internal::Case*> cases = internal::cases_to_run(suite, overrides, options);
  std::vector<TunedCase> tuned(cases.size());
  internal::for_each_range(std::ssize(cases), options.threads, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) tuned[index] = tune_case(*cases[index], overrides);
  });

  std::vector<CaseReport> reports = internal::run_cases(cases, options, [&](std::size_t index) {
    if (tuned[index].failure) std::rethrow_exception(tuned[index].failure);
    return internal::LoweredForRun{tuned[index].tuned.program, tuned[index].experiment->graph.data, 0,
                                   tuned[index].tuned.tuning};
  });
  if (save.empty() || std::ranges::none_of(reports, &CaseReport::ran)) return reports;

  // A case that failed is kept as it was, so that saving over the suite loses nothing.
  internal::Json::Array saved;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const TunedCase& done = tuned[index];
    saved.push_back(done.failure
                        ? cases[index]->merged()
                        : tuned_experiment(*cases[index], *done.experiment, done.tuned.tuning, save.parent_path()));
  }
  const internal::Json document =
      suite.file().lists_cases() ? internal::Json(internal::Json::Object{{"cases", saved}}) : saved.front();
  internal::write_file(save, document.pretty());
  return reports;
}

}  // namespace tilelab
