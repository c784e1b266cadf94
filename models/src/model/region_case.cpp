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
  explicit RegionBuilder(std::string name) : function(std::move(name)) {}

  void add(const ModelNode& node, const std::set<std::string>& stored) {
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
      if (stored.contains(node.outputs[index]) && in_memory_.insert(value.name()).second)
        function.output(value.name(), value);
    }
  }

  Function function;

 private:
  const Value& input(const std::string& tensor, const Node& declared) {
    if (const auto known = tensors_.find(tensor); known != tensors_.end()) return known->second;
    const std::string& name = *in_memory_.insert(names_.next(tensor, "x")).first;
    return tensors_.emplace(tensor, function.input(name, declared.shape, declared.dtype, declared.options))
        .first->second;
  }

  SafeNames names_;
  /// By the model's names.
  std::unordered_map<std::string, Value> tensors_;
  /// The region's names of its inputs and outputs.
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

Function region_function(const ModelGraph& model, const Region& region) {
  const auto is_timed = [&](std::size_t node) { return model.nodes[node].status == NodeStatus::timed; };
  const ModelNode& last = model.nodes[*std::find_if(region.nodes.rbegin(), region.nodes.rend(), is_timed)];
  RegionBuilder builder(without_repeated_scopes(last.name));
  for (const std::size_t node : region.nodes) builder.add(model.nodes[node], region.outputs);
  return builder.function;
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
