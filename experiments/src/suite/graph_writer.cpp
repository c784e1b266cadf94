// Writes a function as the inputs, ops and outputs of an experiment file.
#include "suite/graph_writer.hpp"

#include <cctype>
#include <nlohmann/json.hpp>
#include <tilelab/suite.hpp>

#include "graph/graph.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

Json dim_list_json(const DimList& list) {
  Json json = Json::array();
  for (std::size_t index = 0; index < list.entries.size(); ++index) {
    const Dim& entry = list.entries[index];
    (list.paired ? json[index / 2] : json).push_back(entry.symbol() ? Json(*entry.symbol()) : Json(entry.bind({})));
  }
  return json;
}

Json scalar_json(const Scalar& number) {
  const std::string text = number.to_string();
  if (text == "-0") return -0.0;  // "-0" would parse as an integer, and lose its sign
  return std::isdigit(static_cast<unsigned char>(text.back())) != 0 ? Json::parse(text) : Json(text);
}

Json attribute_entry(const Attribute& value, AttributeType type) {
  if (const auto* list = std::get_if<DimList>(&value)) return dim_list_json(*list);
  if (const auto* number = std::get_if<Scalar>(&value)) return scalar_json(*number);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  const auto* integer = std::get_if<int64_t>(&value);
  if (integer == nullptr) return to_string(value);
  return type == AttributeType::integers ? Json::array({*integer}) : Json(*integer);
}

Json input_entry(const Node& node) {
  Json json = {{"shape", dim_list_json(node.shape)}, {"dtype", to_string(node.dtype)}};
  if (node.options.layout != Layout::row_major) json["layout"] = to_string(node.options.layout);
  if (node.options.padded_shape) json["padded_shape"] = dim_list_json(*node.options.padded_shape);
  if (node.options.donate) json["donate"] = true;
  if (node.options.cached > 0) json["cached"] = node.options.cached;
  return json;
}

/// Attributes that have their default are left out.
Json op_entry(const Node& node, const std::string& out, Json::array_t in) {
  Json json = {{"op", node.op->name}, {"in", in.size() == 1 ? in.front() : Json(std::move(in))}, {"out", out}};
  for (const AttributeSchema& schema : node.op->attributes) {
    const auto given = node.attributes.find(schema.name);
    if (given != node.attributes.end() && (!schema.fallback || to_string(*schema.fallback) != to_string(given->second)))
      json[schema.name] = attribute_entry(given->second, schema.type);
  }
  if (node.schedule != Schedule()) json["schedule"] = schedule_json(node.schedule);
  for (const auto& [part, schedule] : node.part_schedules) json["schedule"]["parts"][part] = schedule_json(schedule);
  return json;
}

/// The inputs and ops, under a name for each node. `taken` has every tensor's name.
Json nodes_json(const Graph& graph, const std::map<int, std::string>& names, const std::set<std::string>& taken) {
  Json::object_t inputs;
  Json::array_t ops;
  for (const auto& [index, name] : names) {
    const Node& node = graph.nodes[index];
    Json::array_t in;
    for (const int input : node.inputs) in.emplace_back(names.at(input));
    if (node.number) {
      Json number = scalar_json(*node.number);
      // The reader takes "inf" for the tensor of that name, if there is one, and "inf " for the number.
      while (number.is_string() && taken.contains(number.get<std::string>())) number.get_ref<std::string&>() += ' ';
      in.insert(in.begin() + node.number_at.value_or(in.size()), std::move(number));
    }
    node.op ? ops.push_back(op_entry(node, name, std::move(in))) : inputs.push_back({name, input_entry(node)});
  }
  return {{"inputs", std::move(inputs)}, {"ops", std::move(ops)}};
}

}  // namespace

Json schedule_json(const Schedule& schedule) {
  Json json = Json::object();
  if (!schedule.tile.empty()) json["tile"] = schedule.tile;
  if (schedule.cores) json["cores"] = *schedule.cores;
  if (schedule.buffers) json["buffers"] = *schedule.buffers;
  if (schedule.l1_depth) json["l1_depth"] = *schedule.l1_depth;
  if (schedule.fuse) json["fuse"] = *schedule.fuse;
  return json;
}

Json function_json(const Function& function) {
  // In a file each tensor has one unique name. Inputs and outputs keep their names, so other ops are renamed.
  const Graph& graph = function.graph();
  std::map<int, std::string> names;
  std::set<std::string> taken = graph.input_names;
  Json::array_t copies;
  for (const Node& node : graph.nodes) {
    if (!node.op) names[node.id] = node.name;
  }
  for (const auto& [name, node] : graph.outputs) {
    const std::string& first_name = names.try_emplace(node, name).first->second;
    if (!taken.insert(name).second && (graph.nodes[node].op || first_name != name))
      throw Error("outputs", quote(name) + " already names an input. Give the output another name.");
    if (first_name == name) continue;
    copies.push_back(
        {{"op", "slice"}, {"in", first_name}, {"out", name}, {"starts", Json::array()}, {"ends", Json::array()}});
  }
  for (const Node& node : graph.nodes) {
    const auto [entry, is_new] = names.try_emplace(node.id, node.name);
    while (is_new && !taken.insert(entry->second).second) entry->second += "_" + std::to_string(node.id);
  }
  Json json = nodes_json(graph, names, taken);
  for (Json& copy : copies) json["ops"].push_back(std::move(copy));
  json["outputs"] = output_names(function);
  return json;
}

std::string fingerprint(const Function& function) {
  const Graph& graph = function.graph();
  std::map<int, std::string> numbers;
  for (const Node& node : graph.nodes) numbers[node.id] = std::to_string(node.id);
  Json json = nodes_json(graph, numbers, {});
  for (const auto& output : graph.outputs) json["outputs"].push_back(output.second);
  return compact(std::move(json));
}

std::vector<std::string> output_names(const Function& function) {
  std::vector<std::string> names;
  for (const auto& output : function.graph().outputs) names.push_back(output.first);
  return names;
}

}  // namespace internal

std::string to_json(const Function& function) {
  if (function.graph().outputs.empty())
    throw Error("", "the function " + internal::quote(function.name()) + " has no output. Name one with `output`.");
  internal::Json json = {{"version", 1}, {"name", function.name()}};
  json.update(internal::function_json(function));
  return internal::pretty(std::move(json));
}

void save_experiment(const std::filesystem::path& path, const Function& function) {
  internal::write_file(path, to_json(function));
}

}  // namespace tilelab
