// Joins the functions of a region's nodes into one.
#include "model/region_case.hpp"

#include <fmt/core.h>

#include <cctype>
#include <nlohmann/json.hpp>
#include <tilelab/rearrange.hpp>
#include <unordered_map>

#include "graph/graph.hpp"
#include "suite/graph_writer.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

class RegionBuilder {
 public:
  RegionBuilder(std::string name, const Visit& visit) : function(std::move(name)), visit_(visit) {}

  void add(const ModelNode& node) {
    const Graph& graph = node.function->graph();
    const std::string stem = without_repeated_scopes(node.name);
    const bool is_view = node.status == NodeStatus::free && graph.nodes.size() == graph.input_names.size() + 1;
    auto tensor = node.inputs.begin();
    std::vector<Value> values;  // one for each node of `graph`
    for (const Node& part : graph.nodes) {
      if (!part.op) {
        values.push_back(input(*tensor++, part));
        continue;
      }
      std::vector<Value> inputs;
      for (const int input : part.inputs) inputs.push_back(values[input]);
      const Shape& shape = part.type.shape();
      if (is_view && inputs.front().type().shape() == shape) {
        values.push_back(inputs.front());
        continue;
      }
      const Value value = is_view ? reshape(inputs.front(), shape)
                                  : call(part.op, inputs, part.attributes, {part.number, node.name, part.number_at});
      value.scheduled(part.schedule);
      for (const auto& [name, schedule] : part.part_schedules) value.scheduled(name, schedule);
      const bool is_only_result = graph.outputs.size() == 1 && graph.outputs[0].second == part.id;
      values.push_back(value.named(names_.next(is_only_result ? stem : stem + "." + part.name, "y")));
    }
    for (std::size_t index = 0; index < graph.outputs.size(); ++index) {
      const Value& value = values[graph.outputs[index].second];
      tensors_.insert_or_assign(node.outputs[index], value);
      if (visit_.region.outputs.contains(node.outputs[index]) && in_memory_.insert(value.name()).second)
        function.output(value.name(), value);
    }
  }

  Function function;
  std::set<std::string> weights;

 private:
  const Value& input(const std::string& tensor, const Node& declared) {
    if (const auto known = tensors_.find(tensor); known != tensors_.end()) return known->second;
    const std::string& name = *in_memory_.insert(names_.next(tensor, "x")).first;
    InputOptions options = declared.options;
    options.cached = visit_.inputs.at(tensor).cached;
    if (visit_.inputs.at(tensor).is_weight) weights.insert(name);
    return tensors_.emplace(tensor, function.input(name, declared.shape, declared.dtype, options)).first->second;
  }

  const Visit& visit_;
  SafeNames names_;
  /// The region's values, by the model's tensor names.
  std::unordered_map<std::string, Value> tensors_;
  /// The names that the region's inputs and outputs have in its function.
  std::set<std::string> in_memory_;
};

}  // namespace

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

std::string without_repeated_scopes(std::string_view node_name) {
  std::vector<std::string> scopes;
  for (const std::string_view scope : split(node_name, "/")) {
    if (!scopes.empty() && scope.starts_with(scopes.back() + ".")) scopes.pop_back();
    scopes.emplace_back(scope);
  }
  return joined(scopes, "/");
}

std::string SafeNames::next(std::string_view text, std::string_view fallback) {
  std::string name = safe_name(text);
  if (name.empty()) name = fallback;
  if (const int uses = ++uses_[lower_case(name)]; uses > 1) name += fmt::format("-{}", uses);
  return name;
}

Function region_function(const ModelGraph& model, const Visit& visit, std::set<std::string>& weights) {
  const ModelNode& head = model.nodes[visit.region.head];
  const bool names_its_module = head.module.empty() || head.name.starts_with('/');
  RegionBuilder builder(names_its_module ? without_repeated_scopes(head.name) : head.module, visit);
  for (const std::size_t node : visit.region.nodes) builder.add(model.nodes[node]);
  weights = std::move(builder.weights);
  return builder.function;
}

Function in_bf16(const Function& function) {
  const auto narrowed = [](DType dtype) { return dtype == DType::fp32 ? DType::bf16 : dtype; };
  Function result(function.name());
  std::vector<Value> values;
  for (const Node& node : function.graph().nodes) {
    std::vector<Value> inputs;
    for (const int input : node.inputs) inputs.push_back(values[input]);
    Attributes attributes = node.attributes;
    for (auto& [name, value] : attributes) {
      if (auto* dtype = std::get_if<DType>(&value)) *dtype = narrowed(*dtype);
    }
    values.push_back(node.op ? call(node.op, inputs, attributes, {node.number, node.name, node.number_at})
                             : result.input(node.name, node.shape, narrowed(node.dtype), node.options));
  }
  for (const auto& [name, node] : function.graph().outputs) result.output(name, values[node]);
  return result;
}

Json CountedCase::json() const {
  Json json = {{"name", name}, {"count", count}};
  json.update(function_json(function));
  return json;
}

std::size_t MergedCases::add(const Function& function, std::string_view fallback) {
  const auto [place, is_new] = places_.emplace(fingerprint(function), cases.size());
  if (is_new) cases.push_back({names_.next(function.name(), fallback), function});
  ++cases[place->second].count;
  return place->second;
}

}  // namespace tilelab::internal
