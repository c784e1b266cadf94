#include <tilelab/internal/log.hpp>
#include <tilelab/internal/run_program.hpp>
#include <tilelab/tensor_file.hpp>
#include <tilelab/trace.hpp>

#include "destination.hpp"
#include "html/run_page.hpp"

namespace tilelab::internal {
namespace {

Result timed(const Program& program, int threads) {
  log_step(program.name, "timing");
  const Stopwatch stopwatch;
  Result result;
  result.report = time_program(program, threads);
  result.host_seconds = stopwatch.seconds();
  return result;
}

Result simulated(const Program& program, const DataSources& data, const SimulateOptions& options) {
  require_host_memory(program, options);
  log_step(program.name, "making inputs");
  const Tensors inputs = make_inputs(program, data);
  log_step(program.name, options.verify ? "simulating and verifying" : "simulating");
  return simulate(program, inputs, options);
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

std::vector<OutputReport> output_reports(const Program& program, const Result& result) {
  std::map<std::string_view, const Mismatch*> causes;
  for (const Mismatch& mismatch : result.mismatches) {
    for (const std::string& output : mismatch.outputs) causes.emplace(output, &mismatch);
  }
  std::vector<OutputReport> reports;
  for (const ProgramOutput& output : program.outputs) {
    OutputReport report{.name = output.name, .type = program.tensors.at(output.tensor).type};
    if (const auto cause = causes.find(output.name); cause != causes.end()) report.mismatch = *cause->second;
    report.verified = result.compared && !report.mismatch;
    reports.push_back(std::move(report));
  }
  return reports;
}

}  // namespace

CaseReport run_program(const Program& program, const DataSources& data, const RunOptions& options) {
  Result result = options.timing_only
                      ? timed(program, options.threads)
                      : simulated(program, data, {.verify = options.verify, .threads = options.threads});
  write_files(program, result, options);
  log_step(program.name, "done");
  CaseReport report{.name = program.name,
                    .status = result.mismatches.empty() ? Status::ok : Status::mismatch,
                    .warnings = program.warnings,
                    .machine = program.machine.name(),
                    .machine_hash = program.machine.hash(),
                    .cache = program.cache,
                    .report = std::move(result.report),
                    .outputs = output_reports(program, result),
                    .simulate_seconds = result.host_seconds};
  RunPage page(options.html, 1);
  page.add(program, report);
  page.save();
  return report;
}

}  // namespace tilelab::internal
