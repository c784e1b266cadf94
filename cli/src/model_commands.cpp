// The commands that read other tools' files: model, import and compare.
#include <fmt/core.h>

#include <cstdio>
#include <tilelab/aten.hpp>
#include <tilelab/compare.hpp>
#include <tilelab/onnx.hpp>

#include "console.hpp"
#include "interrupts.hpp"
#include "suite/suite_file.hpp"
#include "support/text.hpp"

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

ImportedModel import_file(const Options& options) {
  const ImportOptions wanted{options.ops, options.overrides.symbols, options.save};
  if (!internal::is_onnx_file(options.file))
    return import_aten_calls(options.file, wanted, options.dtype.value_or(DType::bf16));
  if (options.dtype) throw Error("--dtype", "it is for a list of ATen calls. An ONNX model has its own dtypes.");
  return import_onnx(options.file, wanted);
}

}  // namespace

Suite read_suite(const Options& options) {
  if (!internal::is_onnx_file(options.file)) return Suite::load(options.file, read_operators(options));
  const ImportedModel model = import_onnx(options.file, {.symbols = options.overrides.symbols});
  Suite suite = to_suite(model, read_operators(options));
  const std::string text = to_text(model);
  complain("note", text.substr(0, text.find('\n')) + (model.left_out.empty() ? "." : ". `tilelab import` says why."));
  for (const std::string& note : model.notes) complain("note", note);
  return suite;
}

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

ExitStatus import_command(const Options& options) {
  const ImportedModel model = import_file(options);
  if (options.json || !options.save.empty()) {
    print(options.json ? to_json(model) : to_text(model));
  } else {
    if (model.cases > 0) print(model.suite);
    std::fputs(to_text(model).c_str(), stderr);
  }
  if (model.cases > 0) return ExitStatus::success;
  throw Error("", "no node could be imported, so there is no suite to write.", options.file.string());
}

ExitStatus compare_command(const Options& options) {
  const ProfileComparison comparison =
      compare_profile(options.file, options.overrides, {options.run.threads, options.csv});
  for (const std::string& warning : comparison.warnings) complain("warning", warning);
  print(options.json ? to_json(comparison) : to_text(comparison));
  if (!comparison.kernels.empty()) return ExitStatus::success;
  flush_output();  // so that the error comes last on a terminal
  const LeftOutKernels& longest = comparison.left_out.front();
  throw Error("",
              fmt::format("no row can be compared ({}: {}). Give a profile with kernels of the vector cores.",
                          internal::shortened(longest.type), longest.reason),
              options.file.string());
}

}  // namespace tilelab::cli
