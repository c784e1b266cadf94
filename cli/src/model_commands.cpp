// The commands that read other tools' files: model, import and compare.
#include <fmt/core.h>

#include <cstdio>
#include <tilelab/aten.hpp>
#include <tilelab/compare.hpp>
#include <tilelab/onnx.hpp>
#include <utility>

#include "console.hpp"
#include "interrupts.hpp"
#include "suite/suite_file.hpp"
#include "support/text.hpp"

namespace tilelab::cli {
namespace {

/// The model at each combination of the symbols' values.
std::vector<ModelGraph> load_sizes(const Options& options) {
  constexpr std::size_t most_sizes = 100;
  std::vector<Bindings> combinations(1);
  for (const auto& [symbol, values] : options.sizes) {
    if (combinations.size() * values.size() > most_sizes)
      throw Error("--set", fmt::format("the lists make more than {} sizes. Give fewer values.", most_sizes));
    for (const Bindings& others : std::exchange(combinations, {})) {
      for (const int64_t value : values) combinations.emplace_back(others)[symbol] = value;
    }
  }
  std::vector<ModelGraph> models;
  models.reserve(combinations.size());
  for (const Bindings& symbols : combinations) models.push_back(load_onnx(options.file, {symbols, options.dtype}));
  return models;
}

std::vector<ModelReport> time_with_progress(const Options& options) {
  if (options.run.search.seconds && !options.tune) throw Error("--budget", "it limits a search. Add --tune.");
  std::vector<ModelGraph> models = load_sizes(options);
  ProgressBar bar;
  const ModelOptions wanted{options.tune, options.run.threads, options.save,
                            options.csv,  options.run.html,    watched(options.run.search, options.tune, bar)};
  if (models.size() == 1) return {time_model(std::move(models[0]), options.overrides, wanted)};
  return time_sizes(std::move(models), options.overrides, wanted);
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
  const std::vector<ModelReport> reports = time_with_progress(options);
  const auto shown = [&](const auto& report) { return options.json ? to_json(report) : to_text(report); };
  print(reports.size() == 1 ? shown(reports[0]) : shown(reports));
  std::vector<CaseReport> failures;
  for (const ModelReport& report : reports) {
    for (const RegionReport& region : report.failed_regions) {
      CaseReport& failure = failures.emplace_back(region.run);
      failure.error =
          fmt::format("{}: the region {} can't be lowered: {}", options.file.string(), failure.name, failure.error);
    }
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
              fmt::format("no row can be compared ({}: {}). Give a profile with kernels of the AI cores.",
                          internal::shortened(longest.type), longest.reason),
              options.file.string());
}

}  // namespace tilelab::cli
