// Makes a suite of an ONNX model's supported nodes, merging equal ones.
#include <fmt/core.h>

#include <cctype>
#include <nlohmann/json.hpp>
#include <set>

#include "onnx/onnx_import.hpp"
#include "onnx/translation.hpp"
#include "suite/experiment.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace model {
namespace {

std::set<std::string> chosen_op_types(const std::vector<std::string>& names) {
  std::set<std::string> chosen;
  for (const std::string& name : names) {
    const std::string wanted = lower_case(name);
    const auto rule = std::ranges::find_if(rules(), [&](const Rule& candidate) {
      return wanted == lower_case(candidate.op_type) || wanted == candidate.op || wanted == "op_" + candidate.op;
    });
    if (rule == rules().end()) {
      std::vector<std::string> known;
      for (const Rule& other : rules()) known.push_back(other.op_type);
      throw Error(option_name("ops"), unknown("op", name, known));
    }
    chosen.insert(rule->op_type);
  }
  return chosen;
}

/// Letters and digits, with one underscore for each run of anything else.
std::string safe_name(std::string_view text) {
  constexpr std::size_t longest = 80;
  std::string name;
  for (const char letter : text.substr(text.size() - std::min(text.size(), longest))) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      name += letter;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  return name;
}

/// The node with its tensors named by position, so that equal nodes give equal cases.
Node anonymous(Node node) {
  const std::vector<std::string> names = node.input_names;
  for (std::string& name : node.input_names) {
    if (!name.empty()) name = std::to_string(std::ranges::find(names, name) - names.begin());
  }
  return node;
}

class Importer {
 public:
  Importer(const std::filesystem::path& path, const std::vector<std::string>& ops)
      : chosen_(chosen_op_types(ops)),
        model_(load_model(path)),
        result_{.path = path, .opset = model_.opset, .nodes = std::ssize(model_.nodes)} {}

  ImportedModel run() && {
    for (const std::string& name : model_.input_names) name_dimensions(name);
    for (std::size_t index = 0; index < model_.nodes.size(); ++index) visit(index);
    result_.suite["name"] = result_.path.stem().string();
    for (const std::string& symbol : used_symbols_) {
      result_.suite["symbols"][symbol] = 1;
      result_.notes.push_back(fmt::format("the dimension {} is set to 1. Change it with {} {}=N.", quote(symbol),
                                          option_name("symbols"), shortened(symbol)));
    }
    result_.suite["cases"] = std::move(cases_);
    return std::move(result_);
  }

 private:
  void name_dimensions(const std::string& input) {
    auto& shape = model_.given[input].shape;
    for (std::size_t axis = 0; shape && axis < shape->size(); ++axis) {
      Element& length = (*shape)[axis];
      if (length == Element() || length == Element("?")) length = fmt::format("{}_dim{}", safe_name(input), axis);
      if (const auto* symbol = std::get_if<std::string>(&length)) symbols_.insert(*symbol);
    }
  }

  void visit(std::size_t index) {
    Node node = std::move(model_.nodes[index]);
    if (node.name.empty()) node.name = fmt::format("{}_{}", node.op_type, index);
    for (const std::string& name : node.input_names) node.inputs.push_back(model_.given[name]);
    std::vector<TensorInfo> results = results_of(index, node);
    results.resize(node.output_names.size());
    for (std::size_t output = 0; output < results.size(); ++output) {
      model_.given[node.output_names[output]] = completed(results[output], node.output_names[output]);
    }
    try {
      add_case(node, rule_for(node));
    } catch (const Error& error) {
      result_.left_out.push_back({node.name, node.op_type, error.message()});
    }
  }

  std::vector<TensorInfo> results_of(std::size_t index, const Node& node) const {
    if (!node.domain.empty() || node.has_subgraph || node.opset > newest_opset) return {};
    for (const auto method : {fold, own_inference}) {
      try {
        if (const auto result = method(node)) return {*result};
      } catch (const Error&) {
        // The library would take a reduction's axes input, which it doesn't know, for no axes.
        if (method == own_inference) return {};
      }
    }
    return model_.infer(index, node);
  }

  /// Fills in what the file declares. Only the inputs' dimensions are free: any other name is of unknown size.
  TensorInfo completed(TensorInfo tensor_info, const std::string& name) {
    const TensorInfo& declared = model_.declared[name];
    if (tensor_info.type == 0) tensor_info.type = declared.type;
    if (!tensor_info.shape) tensor_info.shape = declared.shape;
    const auto is_known = [&](const Element& length) {
      const auto* symbol = std::get_if<std::string>(&length);
      return symbol != nullptr ? symbols_.contains(*symbol) : length != Element();
    };
    for (std::size_t axis = 0; tensor_info.shape && axis < tensor_info.shape->size(); ++axis) {
      Element& length = (*tensor_info.shape)[axis];
      const bool is_declared = declared.shape && declared.shape->size() == tensor_info.shape->size();
      if (!is_known(length) && is_declared) length = (*declared.shape)[axis];
      if (!is_known(length)) length = Element();
    }
    return tensor_info;
  }

  const Rule& rule_for(const Node& node) const {
    if (!node.domain.empty()) decline("other domain " + quote(node.domain));
    if (node.has_subgraph) decline("it holds a subgraph, whose nodes are not read");
    if (node.output_names.size() == 1 && model_.given.at(node.output_names.front()).data) decline("folded constant");
    const auto rule = std::ranges::find(rules(), node.op_type, &Rule::op_type);
    if (rule == rules().end()) decline("unsupported op");
    if (!chosen_.empty() && !chosen_.contains(node.op_type)) decline("not chosen by " + option_name("ops"));
    if (node.opset > newest_opset) decline(fmt::format("its meaning after opset {} is not known", newest_opset));
    return *rule;
  }

  void add_case(const Node& node, const Rule& rule) {
    const Json written = translate(node, rule);
    const std::string key = compact(translate(anonymous(node), rule));
    if (const auto earlier = places_.find(key); earlier != places_.end()) {
      Json& count = cases_[earlier->second]["count"];
      count = count.get<int64_t>() + 1;
      return;
    }
    check(written, model_.given.at(node.output_names.front()));
    places_[key] = cases_.size();
    cases_.emplace_back(
        Json{{"name", unique_name(node)}, {"count", 1}, {"inputs", written.at("inputs")}, {"ops", written.at("ops")}});
  }

  /// Reads the case as `run` will, and compares its result with the model's.
  void check(const Json& written, const TensorInfo& expected) {
    const SuiteFile file(result_.path, written, operators_);
    const WrittenGraph graph = read_graph(file.cases.front());
    Bindings ones;
    for (const std::string& symbol : graph.function.symbols()) ones[symbol] = 1;
    const TensorType type = graph.statements.back().value.type(ones);
    bool agrees = expected.type == 0 || dtype_of(expected.type) == type.dtype();
    if (expected.shape) {
      agrees = agrees && std::ssize(*expected.shape) == type.rank();
      for (int axis = 0; agrees && axis < type.rank(); ++axis) {
        const auto* fixed = std::get_if<int64_t>(&(*expected.shape)[axis]);
        agrees = fixed == nullptr || *fixed == type.shape()[axis];
      }
    }
    if (!agrees) decline(fmt::format("its result would be {}, which is not the model's", to_string(type)));
    for (const auto& binding : ones) used_symbols_.insert(binding.first);
  }

  /// Unique in any letter case, since some file systems ignore it.
  std::string unique_name(const Node& node) {
    std::string stem = safe_name(node.name);
    if (stem.empty()) stem = node.op_type;
    std::string name = stem;
    if (const int uses = ++name_uses_[lower_case(stem)]; uses > 1) name += fmt::format("-{}", uses);
    return name;
  }

  std::set<std::string> chosen_;
  Model model_;
  ImportedModel result_;
  Registry operators_ = builtin_operators();
  std::set<std::string> symbols_;
  std::set<std::string> used_symbols_;
  Json::array_t cases_;
  std::map<std::string, std::size_t> places_;  // in `cases_`, by the text of the anonymous case
  std::map<std::string, int> name_uses_;
};

}  // namespace
}  // namespace model

ImportedModel import_onnx(const std::filesystem::path& path, const std::vector<std::string>& ops) {
  return model::Importer(path, ops).run();
}

Suite to_suite(const ImportedModel& model, const Registry& operators) {
  if (model.imported() == 0) {
    throw Error("", "no node could be imported. `tilelab import` lists each with its reason.", model.path.string());
  }
  return Suite(std::make_shared<const SuiteFile>(model.path, model.suite, operators));
}

}  // namespace tilelab::internal
