// Reads a case's inputs, ops and outputs into a function.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "suite/experiment.hpp"
#include "suite/pasted_type.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::vector<Field> one_or_many(const Field& field) { return field.is_list() ? field.items() : std::vector{field}; }

Dim read_dim(const Field& field) { return field.is_string() ? Dim(field.string()) : Dim(field.integer()); }

DimList read_dim_list(const Field& field) {
  DimList list;
  for (const Field& entry : field.items()) list.entries.push_back(read_dim(entry));
  return list;
}

DimList read_flat_or_pairs(const Field& field) {
  const std::vector<Field> items = field.items();
  if (items.empty() || !items.front().is_list()) return read_dim_list(field);

  DimList list;
  list.paired = true;
  for (const Field& pair : items) {
    if (!pair.is_list() || pair.items().size() != 2) pair.expected("a pair such as [1, 2]");
    for (const Field& entry : pair.items()) list.entries.push_back(read_dim(entry));
  }
  return list;
}

/// Checks only the JSON type. Whether the value suits the operator is for `call` to say.
Attribute read_attribute(const Field& field, AttributeType type) {
  switch (type) {
    case AttributeType::boolean:
      return field.boolean();
    case AttributeType::integer:
      return field.integer();
    case AttributeType::integers:
      return read_dim_list(field);
    case AttributeType::integers_or_pairs:
      return read_flat_or_pairs(field);
    case AttributeType::number:
      return field.scalar();
    case AttributeType::choice:
      return field.string();
    case AttributeType::dtype:
      return field.parsed(parse_dtype);
  }
  throw InternalError("an attribute has no known type");
}

Attributes read_attributes(const Field& field, const Operator& op) {
  std::vector<std::string> keys = {"op", "in", "out", "schedule"};
  for (const AttributeSchema& schema : op.attributes) keys.push_back(schema.name);
  field.allow_only(keys);

  Attributes attributes;
  for (const AttributeSchema& schema : op.attributes) {
    if (const auto value = field.find(schema.name))
      attributes.emplace(schema.name, read_attribute(*value, schema.type));
  }
  return attributes;
}

class GraphReader {
 public:
  explicit GraphReader(const Case& source) : source_(source), graph_{.function = Function(source.name())} {}

  WrittenGraph read() && {
    for (const auto& [name, field] : source_["inputs"].members()) read_input(name, field);
    read_ops(source_["ops"]);
    if (const auto outputs = source_.find("outputs")) {
      read_outputs(*outputs);
    } else {
      graph_.function.output(values_.back().name(), values_.back());
    }
    return std::move(graph_);
  }

 private:
  void read_input(const std::string& name, const Field& field) {
    if (field.is_string()) {
      const PastedType type = field.parsed([&](const std::string& text) { return parse_pasted_type(text, name); });
      graph_.data.emplace(name, read_data_source(field, name, source_.file().path.parent_path()));
      return define(graph_.function.input(name, type.shape, type.dtype, type.options));
    }
    field.allow_only({"shape", "dtype", "padded_shape", "layout", "data", "donate", "cached"});
    DimList shape = read_dim_list(field["shape"]);
    const DType dtype = field["dtype"].parsed(parse_dtype);
    InputOptions options;
    if (const auto layout = field.find("layout")) options.layout = layout->parsed(parse_layout);
    if (const auto padded_shape = field.find("padded_shape")) options.padded_shape = read_dim_list(*padded_shape);
    if (const auto donate = field.find("donate")) options.donate = donate->boolean();
    if (const auto cached = field.find("cached")) options.cached = cached->fraction();
    graph_.data.emplace(name, read_data_source(field, name, source_.file().path.parent_path()));
    define(graph_.function.input(name, std::move(shape), dtype, std::move(options)));
  }

  void read_ops(const Field& list) {
    const std::vector<Field> ops = list.items();
    if (ops.empty()) list.fail("the list is empty. Add an op; `tilelab ops` lists them.");
    list.locate([&] { require_few_ops(ops.size()); });
    for (const Field& op : ops) read_op(op);
  }

  void read_op(const Field& field) {
    const auto op = field["op"].parsed([&](const std::string& name) { return source_.file().operators.find(name); });
    const Attributes attributes = read_attributes(field, *op);
    const std::string& out = new_name(field["out"]);

    std::vector<Field> operands = one_or_many(field["in"]);
    if (operands.empty()) field["in"].fail("the list is empty. Name an input or an earlier op's result.");
    std::optional<Scalar> number;
    std::optional<int> number_at;
    for (auto place = std::ssize(operands) - 1; place >= 0 && operands.size() > 1 && !number; --place) {
      if (op->takes_number && (place + 1 == std::ssize(operands) || op->takes_number_at(static_cast<int>(place))))
        number = as_number(operands[place]);
      if (number && place + 1 < std::ssize(operands)) number_at = static_cast<int>(place);
      if (number) operands.erase(operands.begin() + place);
    }
    std::vector<Value> values;
    for (const Field& operand : operands) values.push_back(defined(operand));

    Value value =
        call(op, values, attributes, {.number = number, .where = field.path(), .number_at = number_at}).named(out);
    if (const auto schedule = field.find("schedule")) {
      value = value.scheduled(read_schedule(*schedule, true));
      if (const auto parts = schedule->find("parts")) {
        for (const auto& [part, own] : parts->members()) value = value.scheduled(part, read_schedule(own));
      }
    }
    define(value);
  }

  void read_outputs(const Field& field) {
    std::unordered_set<std::string> listed;
    for (const Field& output : one_or_many(field)) {
      const Value& value = defined(output);
      if (!listed.insert(value.name()).second) output.fail(quote(value.name()) + " is listed twice. List it once.");
      graph_.function.output(value.name(), value);
    }
    if (listed.empty()) field.fail("the list is empty. Name a tensor, or leave the key out for the last op's result.");
  }

  /// A tensor's name wins over a number's name, such as "inf". Text that is neither is taken for a misspelt tensor.
  std::optional<Scalar> as_number(const Field& operand) const {
    if (!operand.is_string()) return operand.scalar();
    if (places_.contains(operand.string())) return std::nullopt;
    try {
      return Scalar::named(operand.string());
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  const std::string& new_name(const Field& field) const {
    const std::string& name = field.string();
    if (places_.contains(name)) field.fail(quote(name) + " already names a tensor. Give each result its own name.");
    return name;
  }

  const Value& defined(const Field& field) const {
    if (!field.is_string()) field.expected("the name of a tensor");
    if (const auto place = places_.find(field.string()); place != places_.end()) return values_[place->second];
    std::vector<std::string> names;
    for (const Value& value : values_) names.push_back(value.name());
    field.fail(unknown("tensor", field.string(), names));
  }

  void define(const Value& value) {
    places_.emplace(value.name(), values_.size());
    values_.push_back(value);
  }

  const Case& source_;
  WrittenGraph graph_;
  std::vector<Value> values_;
  std::unordered_map<std::string, std::size_t> places_;  // in `values_`
};

}  // namespace

void require_few_ops(std::size_t count) {
  if (count <= max_ops) return;
  throw Error("",
              fmt::format("there are {} ops, and the limit is {}. Split the graph.", grouped(count), grouped(max_ops)));
}

WrittenGraph read_graph(const Case& source) { return GraphReader(source).read(); }

}  // namespace tilelab::internal
