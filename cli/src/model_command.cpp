// The model command: times all of an ONNX model's vector work.
#include <fmt/core.h>

#include <tilelab/onnx.hpp>

#include "console.hpp"
#include "interrupts.hpp"

namespace tilelab::cli {
namespace {

ModelReport time_with_progress(const Options& options) {
  if (options.run.search.seconds && !options.tune) throw Error("--budget", "it limits a search. Add --tune.");
  ModelGraph model = load_onnx(options.file, {options.overrides.symbols, options.dtype});
  ProgressBar bar;
  return time_model(std::move(model), options.overrides,
                    {.tune = options.tune,
                     .threads = options.run.threads,
                     .save = options.save,
                     .csv = options.csv,
                     .html = options.run.html,
                     .search = watched(options.run.search, options.tune, bar)});
}

}  // namespace

ExitStatus model_command(const Options& options) {
  const ModelReport report = time_with_progress(options);
  print(options.json ? to_json(report) : to_text(report));
  std::vector<CaseReport> failures;
  for (const RegionReport& region : report.failed_regions) {
    CaseReport& failure = failures.emplace_back(region.run);
    failure.error =
        fmt::format("{}: the region {} can't be lowered: {}", options.file.string(), failure.name, failure.error);
  }
  return conclude(failures);
}

}  // namespace tilelab::cli
