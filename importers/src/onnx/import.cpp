// Makes a suite of an ONNX model's supported nodes, merging equal ones.
#include "onnx/import.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "model/model_report.hpp"
#include "model/region_case.hpp"
#include "onnx/onnx_graph.hpp"
#include "onnx/translation.hpp"
#include "run/file_guard.hpp"
#include "suite/suite_file.hpp"
#include "support/files.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

std::vector<std::string> chosen_op_types(const std::vector<std::string>& names) {
  std::set<std::string> chosen;
  for (const std::string& name : names) {
    const std::string wanted = lower_case(name);
    const auto rule = std::ranges::find_if(model::rules(), [&](const model::Rule& candidate) {
      return wanted == lower_case(candidate.op_type) || wanted == candidate.op || wanted == "op_" + candidate.op;
    });
    if (rule == model::rules().end()) {
      std::vector<std::string> known;
      for (const model::Rule& other : model::rules()) known.push_back(other.op_type);
      throw Error(option_name("ops"), unknown("op", name, known));
    }
    chosen.insert(rule->op_type);
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace

void finish_import(ImportedModel& result, const std::string& name, const MergedCases& merged) {
  Json::array_t cases;
  std::set<std::string> symbols;
  for (const CountedCase& counted : merged.cases) {
    cases.push_back(counted.json());
    std::ranges::move(counted.function.symbols(), std::inserter(symbols, symbols.end()));
  }
  Json suite = {{"name", name}};
  const Bindings& given = result.options.symbols;
  for (const std::string& symbol : symbols) {
    suite["symbols"][symbol] = given.contains(symbol) ? given.at(symbol) : 1;
    if (!given.contains(symbol)) result.notes.push_back(open_symbol_note(symbol));
  }
  suite["cases"] = std::move(cases);
  result.cases = std::ssize(merged.cases);
  result.suite = pretty(std::move(suite));
  if (!result.options.save.empty() && result.cases > 0) write_file(result.options.save, result.suite);
}

}  // namespace internal

ImportedModel import_onnx(const std::filesystem::path& path, const ImportOptions& options) {
  using namespace internal;
  FileGuard files;
  files.will_read("the model", path);
  files.will_write("save", options.save);
  const std::vector<std::string> ops = chosen_op_types(options.ops);
  OnnxGraph read = read_onnx_graph(path, {.symbols = options.symbols}, true);
  ImportedModel result{path, {ops, options.symbols, options.save}, read.opset, std::ssize(read.graph.nodes)};
  MergedCases merged;
  for (ModelNode& node : read.graph.nodes) {
    if (!ops.empty() && std::ranges::count(ops, node.op) == 0) continue;
    if (node.function) {
      ++result.imported;
      merged.add(*node.function, node.op);
      continue;
    }
    if (node.status == NodeStatus::constant) node.reason = "folded constant";
    node.status = NodeStatus::left_out;
    result.left_out.push_back(std::move(node));
  }
  finish_import(result, read.graph.name, merged);
  return result;
}

Suite to_suite(const ImportedModel& model, const Registry& operators) {
  if (model.cases == 0) throw Error("", "no node could be imported. `tilelab import` says why.", model.path.string());
  const auto file = std::make_shared<internal::SuiteFile>(model.path, internal::parse_json(model.suite), operators);
  file->bound = model.options.symbols;
  return Suite(file);
}

std::string to_text(const ImportedModel& model) {
  using namespace internal;
  const std::vector<std::string>& ops = model.options.ops;
  std::string text = fmt::format(
      "{}: imported {} of {} as {}; {} left out\n{}", printable(model.path.string()), grouped(model.imported),
      counted(model.imported + std::ssize(model.left_out), ops.empty() ? "node" : joined(ops, " or ") + " node"),
      counted(model.cases, "case"), grouped(std::ssize(model.left_out)), left_out_text(model.left_out));
  for (const std::string& note : model.notes) text += "note: " + note + "\n";
  return text;
}

std::string to_json(const ImportedModel& model) {
  using namespace internal;
  Json::array_t left_out;
  for (const ModelNode& node : model.left_out) {
    left_out.emplace_back(Json{{"name", node.name}, {"op_type", node.op}, {"reason", node.reason}});
    if (!node.cause.empty()) left_out.back()["cause"] = node.cause;
  }
  return pretty({{"file", model.path.string()},
                 {"opset", model.opset},
                 {"nodes", model.nodes},
                 {"imported", model.imported},
                 {"left_out", std::move(left_out)},
                 {"notes", model.notes},
                 {"suite", parse_json(model.suite)}});
}

}  // namespace tilelab
