// Reports of runs as JSON.
#include "report/report_json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <tilelab/version.hpp>

#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

std::string_view status_name(const CaseReport& report) {
  if (!report.ran()) return "error";
  return report.status == Status::ok ? "ok" : "mismatch";
}

/// JSON has no NaN or infinity, so they are written as strings.
Json number_json(double value) {
  if (std::isnan(value)) return "nan";
  return std::isinf(value) ? Json(value < 0 ? "-inf" : "inf") : Json(value);
}

Json element_json(Bits bits, DType dtype) {
  if (is_float(dtype)) return number_json(to_number(bits, dtype));
  return dtype == DType::int64 ? static_cast<int64_t>(bits) : static_cast<int64_t>(to_number(bits, dtype));
}

Json wrong_element_json(const WrongElement& element, DType dtype) {
  return {{"index", element.index},
          {"got", element_json(element.got, dtype)},
          {"expected", element.unrounded ? number_json(*element.unrounded) : element_json(element.expected, dtype)},
          {"got_bits", hex_bits(element.got, dtype)},
          {"expected_bits", element.unrounded ? Json() : Json(hex_bits(element.expected, dtype))},
          {"tile", element.tile ? Json(*element.tile) : Json()},
          {"core", element.core ? Json(*element.core) : Json()}};
}

Json mismatch_json(const Mismatch& mismatch) {
  Json::array_t first;
  for (const WrongElement& element : mismatch.first) first.push_back(wrong_element_json(element, mismatch.dtype));
  Json json = first.empty() ? Json() : first.front();
  json["count"] = mismatch.count;
  json["tensor"] = mismatch.tensor;
  json["against"] = mismatch.against;
  json["pattern"] = mismatch.pattern;
  if (!mismatch.op.empty()) json["op"] = mismatch.op;
  json["first"] = std::move(first);
  return json;
}

Json outputs_json(const std::vector<OutputReport>& outputs) {
  Json::object_t members;
  for (const OutputReport& output : outputs) {
    Json json = type_json(output.type);
    json["verified"] = output.verified;
    if (!output.expected.empty()) json["expected"] = output.expected;
    if (output.mismatch) json["mismatch"] = mismatch_json(*output.mismatch);
    members.push_back({output.name, std::move(json)});
  }
  return members;
}

Json explanation_json(const Explanation& explanation) {
  Json json = {{"tensor", explanation.tensor},
               {"index", explanation.index},
               {"value", element_json(explanation.value, explanation.dtype)}};
  if (!explanation.kernel) return json;
  json["kernel"] = *explanation.kernel;
  json["core"] = explanation.core;
  json["tile"] = explanation.tile ? Json(*explanation.tile) : Json();
  for (const ExplainedStep& step : explanation.steps) {
    Json window = {{"origin", step.window.origin}, {"shape", step.window.shape}};
    for (const Bits bits : step.elements) window["elements"].push_back(element_json(bits, step.dtype));
    json["steps"].push_back(Json{{"micro_op", step.text},
                                 {"start_cycle", step.start_cycle},
                                 {"cycles", step.cycles},
                                 {"buffer", step.buffer},
                                 {"byte_offset", step.byte_offset},
                                 {"strides", step.strides},
                                 {"focus", step.focus ? Json(*step.focus) : Json()},
                                 {"window", std::move(window)}});
  }
  return json;
}

void add_figures(Json& json, const Figures& figures) {
  json["legal"] = figures.legal();
  json["violations"] = figures.violations;
  json["cycles"] = figures.cycles;
  json["bound_cycles"] = figures.bound_cycles;
  json["bottleneck"] = to_string(figures.bottleneck);
  json["limit"] = to_string(figures.limit);
  json["micro_ops"] = Json::object();
  for (const auto& [opcode, count] : figures.micro_ops) json["micro_ops"][to_string(opcode)] = count;
  json["bytes_read"] = figures.bytes_read;
  json["bytes_written"] = figures.bytes_written;
  json["ub_peak_bytes"] = figures.ub_peak_bytes;
  if (figures.macs > 0) json["macs"] = figures.macs;
  for (const Pipe pipe : figures.pipes) {
    // The vector cores' MTE2 and the cube cores' MTE2 count as one pipe.
    Json& busy = json["pipes"][to_string(pipe)]["busy_cycles"];
    busy = figures.busy_cycles[pipe] + (busy.is_null() ? 0 : busy.get<int64_t>());
  }
  json["lanes_used"] = figures.lanes_used;
  json["gb_per_s"] = figures.gb_per_s;
  json["assumed_share"] = figures.assumed_share;
  json["advice"] = figures.advice;
}

Json breakdown_json(const Breakdown& times) {
  return {{"launch", times.launch},           {"busy", times.busy},
          {"wait_data", times.wait_data},     {"wait_buffer", times.wait_buffer},
          {"wait_memory", times.wait_memory}, {"idle", times.idle}};
}

}  // namespace

Json document_header() { return {{"version", report_version}, {"tool_version", version()}}; }

Json type_json(const TensorType& type) {
  return {{"shape", type.shape()},
          {"padded_shape", type.padded_shape()},
          {"dtype", to_string(type.dtype())},
          {"layout", to_string(type.layout())}};
}

Json kernel_json(const KernelReport& kernel) {
  Json json = {{"ops", kernel.ops},     {"tile", kernel.tile},       {"tiles", kernel.tiles},
               {"cores", kernel.cores}, {"buffers", kernel.buffers}, {"unit", to_string(kernel.unit)}};
  if (kernel.unit != Unit::vector) {
    json["l1_depth"] = kernel.l1_depth;
    json["split_k"] = kernel.split_k;
    json["fractals_used"] = kernel.fractals_used;
    json["reloads"] = kernel.reloads;
  }
  if (!kernel.folded.empty()) json["folded"] = kernel.folded;
  add_figures(json, kernel);
  json["start_cycle"] = kernel.start_cycle;
  json["critical_core"] = kernel.critical_core;
  json["critical_pipe"] = to_string(kernel.critical_pipe);
  if (!kernel.why_separate.empty()) json["why_separate"] = kernel.why_separate;
  json["overheads"] = {{"startup", kernel.overheads.startup},
                       {"bursts", kernel.overheads.bursts},
                       {"misalignment", kernel.overheads.misalignment},
                       {"strides", kernel.overheads.strides}};
  json["breakdown"] = breakdown_json(kernel.breakdown[kernel.critical_pipe]);
  for (const Pipe pipe : kernel.pipes)
    json["pipes"][to_string(pipe)]["breakdown"] = breakdown_json(kernel.breakdown[pipe]);
  return json;
}

Json case_json(const CaseReport& report) {
  Json json = {{"name", report.name}, {"status", status_name(report)}, {"count", report.count}};
  if (!report.ran()) {
    json["error"] = report.error;
    return json;
  }
  json["machine"] = report.machine;
  json["machine_hash"] = report.machine_hash;
  json["cache"] = to_string(report.cache);
  json["time_us"] = report.report.time_us;
  json["graph_bound_cycles"] = report.report.graph_bound_cycles;
  add_figures(json, report.report);
  json["suggestions"] = Json::array();
  for (const Suggestion& suggestion : report.suggestions)
    json["suggestions"].push_back(Json{{"flags", suggestion.flags()}, {"cycles", suggestion.cycles}});
  json["kernels"] = Json::array();
  for (const KernelReport& kernel : report.report.kernels) json["kernels"].push_back(kernel_json(kernel));
  json["outputs"] = outputs_json(report.outputs);
  for (const Explanation& explanation : report.explanations)
    json["explanations"].push_back(explanation_json(explanation));
  json["warnings"] = report.warnings;
  json["host"]["simulate_seconds"] = report.simulate_seconds;
  if (const auto& tuning = report.tuning) {
    json["host"]["search_seconds"] = tuning->search_seconds;
    json["tuning"] = {{"default_cycles", tuning->default_cycles},
                      {"candidates", tuning->candidates},
                      {"timed", tuning->timed},
                      {"complete", tuning->complete},
                      {"gap_reason", tuning->gap_reason}};
  }
  return json;
}

Json reports_document(std::span<const CaseReport> reports) {
  Json document = document_header();
  document["total_us"] = total_us(reports);
  document["cases"] = Json::array();
  for (const CaseReport& report : reports) document["cases"].push_back(case_json(report));
  return document;
}

}  // namespace internal

double total_us(std::span<const CaseReport> reports) {
  double total = 0;
  for (const CaseReport& report : reports) total += static_cast<double>(report.count) * report.report.time_us;
  return total;
}

std::string to_json(std::span<const CaseReport> reports) {
  return internal::pretty(internal::reports_document(reports));
}

}  // namespace tilelab
