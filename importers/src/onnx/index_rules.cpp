// ONNX's ops that follow indices, give them, or run along an axis.
#include <tilelab/indexing.hpp>
#include <tilelab/pad.hpp>
#include <tilelab/rearrange.hpp>

#include "onnx/translation.hpp"
#include "support/text.hpp"

namespace tilelab::internal::model {
namespace {

/// Exporters write x[:, 0] as a Gather with one constant index, which becomes a slice here.
Value build_gather(NodeBuilder& builder) {
  const Node& node = builder.node;
  if (node.op_type == "GatherElements" || !node.input(1).data || node.input(1).data->size() != 1)
    return builder.apply({builder.input(0), builder.input(1)}, {{"axis", static_cast<int64_t>(node.axis(0))}});
  const int64_t index = integers(*node.input(1).data).front();
  const Value part = sliced_input(builder, {{node.axis(0), index, index == -1 ? INT64_MAX : checked_add(index, 1)}});
  return reshape(part, builder.result_shape());
}

/// The first input as rows, and the row that each tuple of the second input's indices names.
std::pair<Value, Value> indexed_rows(NodeBuilder& builder) {
  const Node& node = builder.node;
  const Integers shape = integers(node.shape(0));
  const int64_t depth = node.shape(1).empty() ? 0 : integers({node.shape(1).back()}).front();
  if (node.integer("batch_dims", 0) != 0) decline("it has batch_dims");
  if (depth < 1 || depth > std::ssize(shape)) decline("the indices don't suit the input's rank");
  const int64_t row_count = volume(Shape(std::span(shape).first(depth)));
  const Value rows = reshape(builder.input(0), {row_count, volume(Shape(std::span(shape).subspan(depth)))});
  const Value tuples = reshape(builder.input(1), {-1, depth});
  if (depth == 1) return {rows, reshape(tuples, {-1})};
  // The chip has no arithmetic in int64, and casts it only to fp32.
  const Value narrow = row_count <= 1 << 24 ? cast(cast(tuples, DType::fp32), DType::int32) : tuples;
  std::optional<Value> row;
  for (int64_t axis = 0; axis < depth; ++axis) {
    const Value given = slice(narrow, {axis}, {axis + 1}, {DimList{1}});
    const Value index = given + maximum(minimum(given, 0), -1) * -shape[axis];
    row = row ? *row * shape[axis] + index : index;
  }
  return {rows, reshape(row.value(), {-1})};
}

Value build_gather_nd(NodeBuilder& builder) {
  const auto [rows, indices] = indexed_rows(builder);
  return reshape(gather(rows, indices), builder.result_shape());
}

Value build_scatter_nd(NodeBuilder& builder) {
  const std::string reduction = builder.node.text("reduction", "none");
  if (reduction != "none" && reduction != "add") decline("unsupported reduction " + quote(reduction));
  const auto [rows, indices] = indexed_rows(builder);
  const Value updates = reshape(builder.input(2), {-1, rows.type().shape()[1]});
  return reshape(scatter(rows, indices, updates, 0, reduction == "add" ? ScatterReduce::add : ScatterReduce::none),
                 builder.result_shape());
}

Value reversed_along(const Value& x, int64_t axis) { return slice(x, {-1}, {INT64_MIN}, {DimList{axis}, DimList{-1}}); }

Value build_arg_reduction(NodeBuilder& builder) {
  const Node& node = builder.node;
  const auto axis = static_cast<int64_t>(node.axis(0));
  const Attributes attributes = {{"axis", axis}, {"keepdims", node.integer("keepdims", 1) != 0}};
  if (node.integer("select_last_index", 0) == 0) return builder.apply({builder.input(0)}, attributes);
  const Value from_end = cast(builder.apply({reversed_along(builder.input(0), axis)}, attributes), DType::int32);
  return cast(from_end * -1 + (integers({node.shape(0)[axis]}).front() - 1), DType::int64);
}

Value build_cumsum(NodeBuilder& builder) {
  const Node& node = builder.node;
  const Integers given = integers(node.data(1, "axis"));
  if (given.size() != 1) decline("it takes one axis");
  const auto axis = static_cast<int>(axis_index(given.front(), node.shape(0).size()));
  const bool is_reversed = node.integer("reverse", 0) != 0;
  Value x = is_reversed ? reversed_along(builder.input(0), axis) : builder.input(0);
  if (node.integer("exclusive", 0) != 0)
    x = pad(x, {1, -1}, {.convention = PadConvention::onnx, .axes = DimList{axis}});
  return is_reversed ? reversed_along(cumsum(x, axis), axis) : cumsum(x, axis);
}

}  // namespace

std::vector<Rule> index_rules() {
  return {{"Gather GatherElements", "", "axis", 2, build_gather},
          {"GatherND", "gather", "batch_dims", 2, build_gather_nd},
          {"ScatterND", "scatter", "reduction", 3, build_scatter_nd},
          {"ArgMax", "argmax", "axis keepdims select_last_index", 1, build_arg_reduction},
          {"ArgMin", "argmin", "axis keepdims select_last_index", 1, build_arg_reduction},
          {"CumSum", "cumsum", "exclusive reverse", 2, build_cumsum}};
}

}  // namespace tilelab::internal::model
