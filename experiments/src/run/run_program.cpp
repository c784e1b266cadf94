// Simulates or times one program, compares its outputs, and writes its files.
#include "run/run_program.hpp"

#include <fmt/core.h>

#include <tilelab/tensor_file.hpp>
#include <tilelab/trace.hpp>

#include "html/run_page.hpp"
#include "report/legality.hpp"
#include "report/log.hpp"
#include "run/output_paths.hpp"
#include "run/warnings.hpp"
#include "support/locate.hpp"
#include "support/option_name.hpp"
#include "tensor_io/dump.hpp"
#include "verify/wrong_elements.hpp"

namespace tilelab::internal {
namespace {

Result timed(const Program& program, int threads) {
  log_step(program.name, "timing");
  const Stopwatch stopwatch;
  Result result;
  result.report = time_program(program, threads);
  result.warnings = result.report.warnings;
  result.host_seconds = stopwatch.seconds();
  return result;
}

/// Reads every file that could be refused before the simulation starts, since the simulation may take long.
Result simulated(const Program& program, const DataSources& data, const RunOptions& options,
                 const Experiment* experiment, CaseReport& report) {
  const SimulateOptions simulation{.verify = options.verify, .threads = options.threads};
  require_host_memory(program, simulation);
  log_step(program.name, "making inputs");
  const Tensors inputs = make_inputs(program, data, report.warnings, options.tensors);
  std::map<std::string, Dump> dumps;
  for (const auto& entry : options.expect) {
    const int tensor = under_key(option_name("expect"), [&] { return program.output_named(entry.first); });
    dumps.emplace(entry.first, load_dump(entry.second, program.tensors[tensor].type, entry.first, report.warnings));
  }
  for (const ElementName& element : options.explain) {
    report.explanations.push_back(
        under_key(option_name("explain"), [&] { return explain(program, inputs, element.tensor, element.index); }));
  }

  log_step(program.name, options.verify ? "simulating and verifying" : "simulating");
  Result result = simulate(program, inputs, simulation);
  for (const auto& [name, dump] : dumps) {
    auto mismatch = compare_with_dump(program, name, result.outputs.at(name), dump, options.tolerance);
    if (!mismatch) continue;
    mismatch->against = options.expect.at(name).string();
    result.mismatches.push_back(std::move(*mismatch));
  }
  std::ranges::move(nan_warnings(program, experiment, inputs, result.outputs), std::back_inserter(result.warnings));
  return result;
}

void write_files(const Program& program, const Result& result, const RunOptions& options) {
  if (!options.trace.empty()) {
    log_step(program.name, "writing " + options.trace.string());
    save_trace(options.trace, program);
  }
  if (options.out.empty()) return;
  for (const auto& [name, tensor] : result.outputs) {
    const std::filesystem::path path = output_path(options.out, name);
    log_step(program.name, "writing " + path.string());
    save_npy(path, options.padded ? tensor.padded() : tensor);
  }
}

std::vector<OutputReport> output_reports(const Program& program, const Result& result, const RunOptions& options) {
  std::map<std::string_view, const Mismatch*> causes;
  for (const Mismatch& mismatch : result.mismatches) {
    for (const std::string& output : mismatch.outputs) causes.emplace(output, &mismatch);
  }
  std::vector<OutputReport> reports;
  for (const ProgramOutput& output : program.outputs) {
    OutputReport report{.name = output.name, .type = program.tensors.at(output.tensor).type};
    if (const auto cause = causes.find(output.name); cause != causes.end()) report.mismatch = *cause->second;
    if (const auto dump = options.expect.find(output.name); dump != options.expect.end())
      report.expected = dump->second.string();
    if (options.keeps_outputs && !options.timing_only) report.tensor = result.outputs.at(output.name);
    report.verified = (result.compared || !report.expected.empty()) && !report.mismatch;
    reports.push_back(std::move(report));
  }
  return reports;
}

}  // namespace

void refuse_contradictions(const Overrides& overrides, const RunOptions& options) {
  const auto needs_data = [&](std::string_view option, bool given) {
    if (!given || !options.timing_only) return;
    throw Error(option_name(option),
                "a run with " + option_name("timing_only") + " holds no data. Drop one of the two.");
  };
  needs_data("out", !options.out.empty());
  needs_data("inputs", !overrides.inputs.empty() || !options.tensors.empty());
  needs_data("expect", !options.expect.empty());
  needs_data("explain", !options.explain.empty());
  if (options.padded && options.out.empty()) {
    throw Error(option_name("padded"),
                fmt::format("it changes only what {0} writes. Add {0} DIR.", option_name("out")));
  }
  const Tolerance& tolerance = options.tolerance;
  if (options.expect.empty() && (tolerance.ulp || tolerance.atol || tolerance.rtol)) {
    throw Error("", fmt::format("{0}, {1} and {2} say how close {3} must be. Add {3} OUTPUT=FILE.", option_name("ulp"),
                                option_name("atol"), option_name("rtol"), option_name("expect")));
  }
}

CaseReport run_program(const Program& program, const DataSources& data, const RunOptions& options,
                       const Experiment* experiment) {
  CaseReport report{.name = program.name,
                    .warnings = program_warnings(program, experiment),
                    .machine = program.machine.name(),
                    .machine_hash = program.machine.hash(),
                    .cache = program.cache};
  Result result =
      options.timing_only ? timed(program, options.threads) : simulated(program, data, options, experiment, report);
  write_files(program, result, options);
  log_step(program.name, "done");
  report.status = result.mismatches.empty() ? Status::ok : Status::mismatch;
  report.warnings.insert(report.warnings.end(), result.warnings.begin(), result.warnings.end());
  warn_if_illegal(result.report, report.warnings);
  report.outputs = output_reports(program, result, options);
  report.report = std::move(result.report);
  report.simulate_seconds = result.host_seconds;
  if (options.html.empty()) return report;
  RunPage page(options.html, 1);
  page.add(program, report);
  page.save(report.report.time_us, options.html_failure ? options.html_failure({&report, 1}) : "");
  return report;
}

}  // namespace tilelab::internal
