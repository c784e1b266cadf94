// Lowers each case to list its graph, kernels and micro-ops.
#include "listing/listing.hpp"

#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "listing/listing_writer.hpp"
#include "program/program_format.hpp"
#include "report/legality.hpp"
#include "report/log.hpp"
#include "report/report_json.hpp"
#include "run/output_paths.hpp"
#include "run/warnings.hpp"
#include "suite/selection.hpp"
#include "support/option_name.hpp"

namespace tilelab::internal {
namespace {

LoweredCase lower_for_listing(const Case& source, const Overrides& overrides, bool all) {
  Experiment experiment = read_experiment(source, overrides);
  log_step(source.name(), "lowering for " + experiment.machine.name());
  Program program = experiment.lowered();
  Report report = time_program(program);
  program.warnings = program_warnings(program, &experiment);
  warn_if_illegal(report, program.warnings);
  const Graph& graph = experiment.graph.function.graph();
  std::vector<int> shown(shown_of(graph.nodes.size(), all));
  std::iota(shown.begin(), shown.end(), 0);
  const auto bound = bind_graph(graph, shown, experiment.options.symbols);
  std::vector<TensorType> types;
  for (const int node : shown) types.push_back(bound.at(node).type);
  return {std::move(experiment.graph), std::move(types), std::move(program), std::move(report)};
}

void save_lowered(const LoweredCase& lowered, const std::filesystem::path& path, bool unroll) {
  DataEntries entries;
  for (const auto& [name, source] : lowered.graph.data) {
    if (Json entry = data_entry(source, name, path.parent_path()); !entry.is_null())
      entries.emplace(name, std::move(entry));
  }
  log_step(lowered.program.name, "writing " + path.string());
  save_program(path, lowered.program, entries, unroll);
}

}  // namespace

std::vector<CaseReport> list_programs(const Suite& suite, const Overrides& overrides, const ListingOptions& options,
                                      const ListingSinks& sinks) {
  if (options.unroll && options.save.empty())
    throw Error(option_name("unroll"), "it says how to save the program. Add " + option_name("save") + ".");
  const std::vector<const Case*> cases = select_cases(suite, overrides);
  FileGuard files = guard_inputs(cases, overrides);
  for (const Case* source : cases) files.will_write("save", path_for_case(options.save, *source, cases.size(), "save"));
  if (sinks.json) sinks.json(open_list(document_header(), "cases"));
  const char* text_separator = "";
  std::vector<CaseReport> reports;
  for (const Case* source : cases) {
    std::optional<LoweredCase> lowered;
    auto failure = failure_of(*source, [&] {
      lowered = lower_for_listing(*source, overrides, options.all);
      if (!options.save.empty())
        save_lowered(*lowered, path_for_case(options.save, *source, cases.size(), "save"), options.unroll);
    });
    if (sinks.json) sinks.json(reports.empty() ? "\n" : ",\n");
    if (sinks.json)
      failure ? sinks.json(compact(case_json(*failure))) : list_as_json(*lowered, options.all, sinks.json);
    if (sinks.text && !failure) {
      sinks.text(std::exchange(text_separator, "\n"));
      list_as_text(*lowered, options.all, sinks.text);
    }
    reports.push_back(failure ? *failure : CaseReport{.name = source->name(), .warnings = lowered->program.warnings});
  }
  if (sinks.json) sinks.json("]}\n");
  return reports;
}

}  // namespace tilelab::internal

namespace tilelab {

Listing listing(const Suite& suite, const Overrides& overrides, const ListingOptions& options) {
  Listing both;
  const internal::ListingSinks sinks{.text = [&](std::string_view piece) { both.text += piece; },
                                     .json = [&](std::string_view piece) { both.json += piece; }};
  for (const CaseReport& report : internal::list_programs(suite, overrides, options, sinks)) {
    if (!report.ran()) throw Error("", report.error);
  }
  return both;
}

}  // namespace tilelab
