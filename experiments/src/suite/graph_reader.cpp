// Reads a case's inputs, ops and outputs into a function.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "suite/attribute_reader.hpp"
#include "suite/experiment.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::vector<Field> one_or_many(const Field& field) { return field.is_list() ? field.items() : std::vector{field}; }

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
      add_output(graph_.statements.back());
    }
    return std::move(graph_);
  }

 private:
  void read_input(const std::string& name, const Field& field) {
    field.allow_only({"shape", "dtype", "padded_shape", "layout", "data"});
    DimList shape = read_dim_list(field["shape"]);
    const DType dtype = field["dtype"].parsed(parse_dtype);
    InputOptions options;
    if (const auto layout = field.find("layout")) options.layout = layout->parsed(parse_layout);
    if (const auto padded_shape = field.find("padded_shape")) options.padded_shape = read_dim_list(*padded_shape);
    graph_.data.emplace(name, read_data_source(field, name, source_.file().path.parent_path()));
    define({.out = name, .value = graph_.function.input(name, std::move(shape), dtype, std::move(options))});
  }

  void read_ops(const Field& list) {
    const std::vector<Field> ops = list.items();
    if (ops.empty()) list.fail("the list is empty. Add an op; `tilelab ops` lists them.");
    if (ops.size() > max_ops) {
      list.fail(fmt::format("there are {} ops, and the limit is {}. Split the graph.", grouped(std::ssize(ops)),
                            grouped(max_ops)));
    }
    for (const Field& op : ops) read_op(op);
  }

  void read_op(const Field& field) {
    const auto op = field["op"].parsed([&](const std::string& name) { return source_.file().operators.find(name); });
    Attributes attributes = read_attributes(field, *op);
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
    std::vector<std::string> names;
    for (const Field& operand : operands) {
      values.push_back(defined(operand).value);
      names.push_back(operand.string());
    }

    Value value =
        call(op, values, attributes, {.number = number, .where = field.path(), .number_at = number_at}).named(out);
    if (const auto schedule = field.find("schedule")) {
      value = value.scheduled(read_schedule(*schedule, true));
      if (const auto parts = schedule->find("parts")) {
        for (const auto& [part, own] : parts->members()) value = value.scheduled(part, read_schedule(own));
      }
    }
    define({out, std::move(value), op->name, std::move(names), number, std::move(attributes),
            number_at.value_or(static_cast<int>(values.size()))});
  }

  void read_outputs(const Field& field) {
    std::unordered_set<std::string> listed;
    for (const Field& output : one_or_many(field)) {
      const Statement& statement = defined(output);
      if (!listed.insert(statement.out).second) output.fail(quote(statement.out) + " is listed twice. List it once.");
      add_output(statement);
    }
    if (listed.empty()) field.fail("the list is empty. Name a tensor, or leave the key out for the last op's result.");
  }

  /// A tensor's name wins over a number's. Text that is neither is more likely a misspelt tensor.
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

  const Statement& defined(const Field& field) const {
    if (!field.is_string()) field.expected("the name of a tensor");
    if (const auto place = places_.find(field.string()); place != places_.end())
      return graph_.statements[place->second];
    std::vector<std::string> names;
    for (const Statement& statement : graph_.statements) names.push_back(statement.out);
    field.fail(unknown("tensor", field.string(), names));
  }

  void define(Statement statement) {
    places_.emplace(statement.out, graph_.statements.size());
    graph_.statements.push_back(std::move(statement));
  }

  void add_output(const Statement& statement) {
    graph_.function.output(statement.out, statement.value);
    graph_.outputs.push_back(statement.out);
  }

  const Case& source_;
  WrittenGraph graph_;
  std::unordered_map<std::string, std::size_t> places_;  // in `graph_.statements`
};

}  // namespace

const Value& WrittenGraph::value_of(std::string_view name) const {
  const auto found = std::ranges::find(statements, name, &Statement::out);
  if (found == statements.end()) throw InternalError("the graph has no tensor " + quote(name));
  return found->value;
}

WrittenGraph read_graph(const Case& source) { return GraphReader(source).read(); }

}  // namespace tilelab::internal
