// The lists of operators and machines, as text and JSON.
#include "report/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tilelab/catalog.hpp>

#include "machine/key_meanings.hpp"
#include "machine/machine_model.hpp"
#include "report/report_json.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::string presence(const AttributeSchema& schema) {
  if (schema.required) return "required";
  return schema.fallback ? "default " + to_string(*schema.fallback) : "optional";
}

std::string inputs_text(const Operator& op) {
  if (op.most_inputs > op.inputs) return fmt::format("{} to {} inputs", op.inputs, grouped(op.most_inputs));
  std::string count = counted(op.inputs, "input");
  if (!op.takes_number) return count;
  if (op.number_places.empty()) return count + ", the last may be a number";
  return count + (op.inputs == 2 ? ", either may be a number" : ", one of the values may be a number");
}

std::string operator_text(const Operator& op) {
  Table table = Table::plain(4);
  for (const AttributeSchema& schema : op.attributes) {
    table.add({schema.name, attribute_type_name(schema.type), presence(schema), schema.summary});
    std::vector<std::string> choices = schema.choices;
    for (const auto& [alias, choice] : schema.aliases) choices.push_back(fmt::format("{} (= {})", alias, choice));
    if (!choices.empty()) table.add({"", "", "", "One of: " + joined(choices) + "."});
  }
  return fmt::format("{} ({}): {}\n{}", printable(op.name), inputs_text(op), printable(op.summary), table.text("  "));
}

Json attribute_json(const AttributeSchema& schema) {
  Json json = {{"name", schema.name},
               {"type", attribute_type_name(schema.type)},
               {"required", schema.required},
               {"summary", schema.summary}};
  if (schema.fallback) json["default"] = to_string(*schema.fallback);
  if (!schema.choices.empty()) json["choices"] = schema.choices;
  for (const auto& [alias, choice] : schema.aliases) json["aliases"][alias] = choice;
  return json;
}

Json operator_json(const Operator& op) {
  Json::array_t attributes;
  for (const AttributeSchema& schema : op.attributes) attributes.push_back(attribute_json(schema));
  return {{"name", op.name},
          {"summary", op.summary},
          {"inputs", op.inputs},
          {"most_inputs", std::max(op.inputs, op.most_inputs)},
          {"takes_number", op.takes_number},
          {"attributes", std::move(attributes)}};
}

}  // namespace

std::string attribute_type_name(AttributeType type) {
  constexpr std::array names = {"boolean", "integer", "integers", "integers or pairs", "number", "choice", "dtype"};
  return names.at(static_cast<std::size_t>(type));
}

std::string operators_text(const Registry& operators) {
  std::vector<std::string> blocks;
  for (const auto& op : operators.all()) blocks.push_back(operator_text(*op));
  return joined(blocks, "\n");
}

std::string machines_text() {
  constexpr auto number = Table::Align::right;
  Table table(
      {{"machine"}, {"cores", number}, {"cube cores", number}, {"clock", number}, {"UB", number}, {"description"}});
  for (const std::string& name : Machine::builtin_names()) {
    const Machine machine = Machine::named(name);
    table.add({name, grouped(machine.cores()), grouped(machine.cube_cores()),
               fmt::format("{} MHz", machine.clock_mhz()), byte_size(machine.ub_bytes()), machine.description()});
  }
  return table.text();
}

std::string machine_keys_text() {
  Table table = Table::plain(2);
  for (const KeyMeaning& key : key_meanings()) table.add({key.pattern, key.meaning});
  return table.text();
}

std::string machines_json() {
  Json document = document_header();
  for (const std::string& name : Machine::builtin_names()) {
    document["machines"].push_back(machine_to_json(Machine::named(name)));
  }
  return pretty(std::move(document));
}

}  // namespace tilelab::internal

namespace tilelab {

std::string to_json(const Registry& operators) {
  using namespace internal;
  Json document = document_header();
  document["ops"] = Json::array();
  for (const auto& op : operators.all()) document["ops"].push_back(operator_json(*op));
  return pretty(std::move(document));
}

}  // namespace tilelab
