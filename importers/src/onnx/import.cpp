// Makes a suite of an ONNX model's supported nodes, merging equal ones.
#include <nlohmann/json.hpp>
#include <set>

#include "model/node_work.hpp"
#include "model/region_case.hpp"
#include "onnx/onnx_graph.hpp"
#include "onnx/onnx_import.hpp"
#include "onnx/translation.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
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

ImportedModel import_onnx(const std::filesystem::path& path, const std::vector<std::string>& ops,
                          const Bindings& symbols) {
  ImportedModel result{.path = path, .ops = chosen_op_types(ops), .symbols = symbols};
  OnnxGraph read = read_onnx_graph(path, {.symbols = symbols}, true);
  result.opset = read.opset;
  result.nodes = std::ssize(read.graph.nodes);

  MergedCases merged;
  for (ModelNode& node : read.graph.nodes) {
    if (!ops.empty() && std::ranges::count(result.ops, node.op) == 0) continue;
    if (node.status != NodeStatus::timed) {
      if (node.status == NodeStatus::constant) node.reason = "folded constant";
      node.status = NodeStatus::left_out;
      result.left_out.push_back(std::move(node));
      continue;
    }
    ++result.imported;
    merged.add(parse_json(node.experiment), node.name, node.op);
  }

  std::set<std::string> used_symbols;
  for (const Json& experiment : merged.cases) {
    for (const std::string& symbol : read_node(experiment, read.graph.operators).function.symbols())
      used_symbols.insert(symbol);
  }
  result.suite["name"] = read.graph.name;
  for (const std::string& symbol : used_symbols) {
    result.suite["symbols"][symbol] = 1;
    result.notes.push_back(open_symbol_note(symbol));
  }
  result.suite["cases"] = std::move(merged.cases);
  return result;
}

Suite to_suite(const ImportedModel& model, const Registry& operators) {
  if (model.imported == 0)
    throw Error("", "no node could be imported. `tilelab import` says why.", model.path.string());
  const auto file = std::make_shared<SuiteFile>(model.path, model.suite, operators);
  file->bound = model.symbols;
  return Suite(file);
}

}  // namespace tilelab::internal
