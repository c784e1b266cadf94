// Joins the experiments of a region's nodes into one.
#include "model/region_case.hpp"

#include <fmt/core.h>

#include <cctype>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "support/text.hpp"

namespace tilelab::internal {
namespace {

using Renaming = std::unordered_map<std::string, std::string>;

/// Of one name or a list. Text that names no tensor is a number, such as "inf".
void rename_operands(Json& operands, const Renaming& names) {
  for (Json& operand : operands) {
    const auto* name = operand.get_ptr<const std::string*>();
    if (name != nullptr && names.contains(*name)) operand = names.at(*name);
  }
}

class RegionWriter {
 public:
  RegionWriter() {
    for (const char* number : {"zero", "inf", "nan", "min", "max"}) names_.next(number, "");
  }

  void add(const ModelNode& node, const std::set<std::string>& stored) {
    Json experiment = parse_json(node.experiment);
    const std::string stem = without_repeated_scopes(node.name);
    Renaming local;
    for (const auto& [tensor, type] : experiment["inputs"].items()) {
      const auto [entry, is_new] = renamed_.try_emplace(tensor);
      if (is_new) {
        entry->second = names_.next(tensor, "x");
        inputs_.emplace_back(entry->second, type);
        listed_.insert(entry->second);  // an input is in memory already
      }
      local[tensor] = entry->second;
    }
    Json results = experiment.value("outputs", Json::array({experiment["ops"].back()["out"]}));
    for (Json& op : experiment["ops"]) {
      const std::string out = op["out"];
      rename_operands(op["in"], local);
      if (node.status == NodeStatus::free && op["shape"] == experiment["inputs"].front()["shape"]) {
        local[out] = op["in"];
        continue;
      }
      const bool is_only_result = results.size() == 1 && results[0] == out;
      op["out"] = local[out] = names_.next(is_only_result ? stem : stem + "." + out, "y");
      ops_.push_back(std::move(op));
    }
    for (std::size_t index = 0; index < results.size(); ++index) {
      const std::string& name = renamed_[node.outputs.at(index)] = local.at(results[index]);
      if (stored.contains(node.outputs[index]) && listed_.insert(name).second) outputs_.emplace_back(name);
    }
  }

  Json finish() && {
    return {{"inputs", std::move(inputs_)}, {"ops", std::move(ops_)}, {"outputs", std::move(outputs_)}};
  }

 private:
  SafeNames names_;
  /// From the model's tensors to the region's.
  Renaming renamed_;
  std::set<std::string> listed_;
  Json::object_t inputs_;
  Json::array_t ops_;
  Json::array_t outputs_;
};

std::string fingerprint(const Json& experiment) {
  Renaming numbers;
  const auto number = [&](const std::string& name) { numbers.emplace(name, fmt::format("#{}", numbers.size())); };
  Json::array_t parts;
  for (const auto& [name, type] : experiment.at("inputs").items()) {
    number(name);
    parts.push_back(type);
  }
  for (Json op : experiment.at("ops")) {
    rename_operands(op["in"], numbers);
    number(op["out"]);
    op.erase("out");
    parts.push_back(std::move(op));
  }
  rename_operands(parts.emplace_back(experiment.value("outputs", Json::array())), numbers);
  return compact(std::move(parts));
}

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

Json region_case(const ModelGraph& model, const Region& region) {
  RegionWriter writer;
  for (const std::size_t node : region.nodes) writer.add(model.nodes[node], region.outputs);
  return std::move(writer).finish();
}

std::size_t MergedCases::add(const Json& experiment, std::string_view name, std::string_view fallback) {
  const auto [place, is_new] = places_.emplace(fingerprint(experiment), cases.size());
  if (is_new) cases.emplace_back(Json{{"name", names_.next(name, fallback)}, {"count", 0}}).update(experiment);
  Json& count = cases[place->second]["count"];
  count = count.get<int64_t>() + 1;
  return place->second;
}

}  // namespace tilelab::internal
