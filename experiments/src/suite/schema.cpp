// The JSON Schema of experiment files.
#include "suite/schema.hpp"

#include <nlohmann/json.hpp>
#include <tilelab/machine.hpp>

#include "report/catalog.hpp"
#include "support/json.hpp"
#include "support/text.hpp"
#include "tensor/dtypes.hpp"

namespace tilelab::internal {
namespace {

/// The part of the schema that doesn't depend on the operators, the dtypes or the machines.
constexpr std::string_view fixed_schema = R"({
  "$schema": "http://json-schema.org/draft-07/schema#",
  "title": "A tilelab experiment or suite",
  "allOf": [{"$ref": "#/definitions/experiment"}],
  "definitions": {
    "experiment": {"type": "object", "additionalProperties": false, "properties": {
      "$schema": {"type": "string"},
      "version": {"const": 1},
      "name": {"type": "string"},
      "description": {"type": "string"},
      "machine": {"$ref": "#/definitions/machine"},
      "cache": {"enum": ["cold", "warm"]},
      "symbols": {"type": "object", "additionalProperties": {"type": "integer"}},
      "inputs": {"type": "object", "additionalProperties": {"$ref": "#/definitions/input"}},
      "ops": {"type": "array", "items": {"$ref": "#/definitions/op"}},
      "outputs": {"type": "array", "items": {"type": "string"}},
      "schedule": {"$ref": "#/definitions/schedule"},
      "sweep": {"$ref": "#/definitions/sweep"},
      "count": {"type": "integer", "minimum": 1, "description": "How many nodes of a model this case stands for."},
      "cases": {"type": "array", "items": {"$ref": "#/definitions/experiment"}}}},
    "input": {"type": ["object", "string"], "additionalProperties": false, "required": ["shape", "dtype"],
      "description": "An object, or a type such as bf16[1, 10[32], 32] or tensor<1x?x29xbf16>.", "properties": {
      "shape": {"$ref": "#/definitions/integers"},
      "padded_shape": {"$ref": "#/definitions/integers"},
      "dtype": {"$ref": "#/definitions/dtype"},
      "layout": {"enum": ["row_major", "tile"]},
      "donate": {"type": "boolean", "description": "The program may overwrite this input."},
      "cached": {"type": "number", "minimum": 0, "maximum": 1, "description": "The share of it that starts in the L2."},
      "data": {"anyOf": [{"const": "arange"}, {"type": "string", "description": "A .npy, .safetensors or .bin file."},
        {"type": "object", "additionalProperties": false, "properties": {
          "uniform": {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2},
          "seed": {"type": "integer", "minimum": 0}}}]}}},
    "schedule": {"type": "object", "additionalProperties": false, "properties": {
      "tile": {"$ref": "#/definitions/sizes"},
      "cores": {"type": "integer", "minimum": 1},
      "buffers": {"type": "integer", "minimum": 1, "maximum": 4},
      "l1_depth": {"type": "integer", "minimum": 1, "maximum": 4096},
      "fuse": {"type": "boolean"},
      "parts": {"type": "object", "additionalProperties": {"$ref": "#/definitions/schedule"},
        "description": "On an op that is made of others: the schedules of its parts."}}},
    "sweep": {"type": "object", "additionalProperties": false, "properties": {
      "tile": {"type": "array", "items": {"$ref": "#/definitions/sizes"}},
      "tile_grid": {"type": "array", "items": {"$ref": "#/definitions/sizes"}},
      "cores": {"$ref": "#/definitions/sizes"},
      "buffers": {"$ref": "#/definitions/sizes"},
      "machine": {"type": "array", "items": {"$ref": "#/definitions/machine"}},
      "symbols": {"type": "object", "additionalProperties": {"type": "array", "items": {"type": "integer"}}}}},
    "sizes": {"type": "array", "items": {"type": "integer", "minimum": 1}},
    "boolean": {"type": "boolean"},
    "integer": {"type": "integer"},
    "integers": {"type": "array", "items": {"type": ["integer", "string"]}},
    "integers_or_pairs": {"anyOf": [{"$ref": "#/definitions/integers"},
      {"type": "array", "items": {"allOf": [{"$ref": "#/definitions/integers"}], "minItems": 2, "maxItems": 2}}]},
    "number": {"anyOf": [{"type": "number"}, {"enum": ["zero", "inf", "-inf", "nan", "min", "max"]}]},
    "operands": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": ["string", "number", "boolean"]}}]}
  }
})";

Json reference_to(std::string_view definition) { return {{"$ref", "#/definitions/" + std::string(definition)}}; }

Json attribute_schema(const AttributeSchema& attribute) {
  Json schema = {{"description", attribute.summary}};
  if (attribute.type != AttributeType::choice) {
    std::string definition = attribute_type_name(attribute.type);
    std::ranges::replace(definition, ' ', '_');
    schema["allOf"].push_back(reference_to(definition));
    return schema;
  }
  schema["enum"] = attribute.choices;
  for (const auto& alias : attribute.aliases) schema["enum"].push_back(alias.first);
  return schema;
}

Json operator_rule(const Operator& op, const Json& names) {
  Json body = {{"description", op.summary}, {"additionalProperties", false}};
  for (const char* shared : {"op", "in", "out", "schedule"}) body["properties"][shared] = true;
  for (const AttributeSchema& attribute : op.attributes) {
    body["properties"][attribute.name] = attribute_schema(attribute);
    if (attribute.required) body["required"].push_back(attribute.name);
  }
  Json rule;
  rule["if"]["properties"]["op"]["enum"] = names;
  rule["if"]["required"].push_back("op");
  rule["then"] = std::move(body);
  return rule;
}

Json op_schema(const Registry& operators) {
  Json schema = {{"type", "object"}, {"required", Json::array({"op", "in", "out"})}};
  schema["properties"]["in"] = reference_to("operands");
  schema["properties"]["out"]["type"] = "string";
  schema["properties"]["schedule"] = reference_to("schedule");
  for (const auto& op : operators.all()) {
    const Json names = Json::array({op->name, "OP_" + upper_case(op->name)});
    for (const Json& name : names) schema["properties"]["op"]["enum"].push_back(name);
    schema["allOf"].push_back(operator_rule(*op, names));
  }
  return schema;
}

}  // namespace

std::string experiment_schema(const Registry& operators) {
  Json schema = parse_json(fixed_schema);
  Json& definitions = schema["definitions"];
  for (const DType dtype : all_dtypes) definitions["dtype"]["enum"].push_back(to_string(dtype));
  definitions["machine"]["anyOf"] =
      Json::array({Json{{"enum", Machine::builtin_names()}}, Json{{"type", Json::array({"string", "object"})}}});
  definitions["op"] = op_schema(operators);
  return pretty(std::move(schema));
}

}  // namespace tilelab::internal
