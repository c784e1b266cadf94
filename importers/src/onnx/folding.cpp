// Evaluates the small constant subgraphs that exporters write for amounts, axes and shapes.
#include "onnx/folding.hpp"

#include <cmath>

#include "onnx/shapes.hpp"

namespace tilelab::internal::model {
namespace {

Shape fixed_shape(const Elements& lengths) {
  const Integers values = integers(lengths);
  const auto is_small = [](int64_t length) { return length >= 0 && length <= max_constant_elements; };
  if (std::ssize(values) > max_rank || !std::ranges::all_of(values, is_small)) decline("too large to fold");
  const Shape shape(values);
  if (volume(shape) > max_constant_elements) decline("too large to fold");
  return shape;
}

TensorInfo generated(int64_t type, const Elements& lengths, const std::function<Element(const Dims&)>& element) {
  Elements data;
  for_each_index(fixed_shape(lengths), [&](const Dims& index) { data.push_back(element(index)); });
  return {type, lengths, data};
}

/// The tensor's element at `index`, with NumPy's broadcasting.
Element element_at(const TensorInfo& tensor, const Dims& index) {
  const Shape shape = fixed_shape(*tensor.shape);
  int64_t offset = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    offset = offset * shape[axis] + (shape[axis] == 1 ? 0 : index[axis + index.rank() - shape.rank()]);
  }
  return tensor.data->at(offset);
}

const TensorInfo& inferred(const Node& node) {
  if (node.outputs.empty() || !node.outputs.front().shape) decline("unknown shape");
  return node.outputs.front();
}

/// For any op that keeps its elements in order.
TensorInfo fold_view(const Node& node) {
  TensorInfo result = inferred(node);
  if (volume(fixed_shape(*result.shape)) != std::ssize(node.data(0, "data"))) decline("the element count changes");
  result.data = node.input(0).data;
  return result;
}

TensorInfo fold_constant(const Node& node) {
  if (node.attributes.size() != 1) decline("no value");
  return node.attributes.begin()->second.tensor;
}

TensorInfo fold_shape(const Node& node) {
  const Elements& shape = node.shape(0);
  const int64_t rank = std::ssize(shape);
  const auto place = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  const int64_t start = place(node.integer("start", 0));
  const int64_t end = std::max(start, place(node.integer("end", rank)));
  return {int64_code, Elements{end - start}, Elements(shape.begin() + start, shape.begin() + end)};
}

TensorInfo fold_filled(const Node& node) {
  const TensorInfo zero{float_code, Elements{}, Elements{0.0}};
  const TensorInfo value = node.attributes.contains("value") ? node.attributes.at("value").tensor : zero;
  if (!value.data || value.data->size() != 1) decline("no value");
  return generated(value.type, node.data(0, "shape"), [&](const Dims&) { return value.data->front(); });
}

TensorInfo fold_size(const Node& node) {
  int64_t size = 1;
  for (const int64_t length : integers(node.shape(0))) size = checked_multiply(size, length);
  return {int64_code, Elements{}, Elements{size}};
}

TensorInfo fold_expand(const Node& node) {
  return generated(node.input(0).type, *inferred(node).shape,
                   [&](const Dims& index) { return element_at(node.input(0), index); });
}

TensorInfo fold_range(const Node& node) {
  const auto scalar = [&](std::size_t index) {
    const Elements& data = node.data(index, "bounds");
    const Element number = data.size() == 1 ? cast_element(data[0], double_code) : Element();
    if (number == Element()) decline("unknown bounds");
    return std::get<double>(number);
  };
  const double count = std::max(std::ceil((scalar(1) - scalar(0)) / scalar(2)), 0.0);
  if (!(count <= max_constant_elements)) decline("too large to fold");
  const int64_t type = node.input(0).type;
  return generated(type, {static_cast<int64_t>(count)}, [&](const Dims& index) {
    return cast_element(scalar(0) + static_cast<double>(index[0]) * scalar(2), type);
  });
}

TensorInfo fold_transpose(const Node& node) {
  const Integers axes = permutation(node);
  Elements shape;
  for (const int64_t axis : axes) shape.push_back(node.shape(0)[axis]);
  return generated(node.input(0).type, shape, [&](const Dims& index) {
    Dims source = index;
    for (int axis = 0; axis < index.rank(); ++axis) source[static_cast<int>(axes[axis])] = index[axis];
    return element_at(node.input(0), source);
  });
}

TensorInfo fold_concat(const Node& node) {
  Elements shape = node.shape(0);
  const int axis = static_cast<int>(axis_index(node.integer("axis", 1), shape.size()));
  std::vector<std::pair<std::size_t, int64_t>> sources;  // the input and its index, for each place on the axis
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    const Shape part = fixed_shape(node.shape(input));
    if (part.with(axis, 0) != fixed_shape(shape).with(axis, 0)) decline("the shapes differ");
    for (int64_t place = 0; place < part[axis]; ++place) sources.emplace_back(input, place);
  }
  shape[axis] = std::ssize(sources);
  return generated(node.input(0).type, shape, [&](const Dims& index) {
    const auto [input, place] = sources[index[axis]];
    return element_at(node.input(input), index.with(axis, place));
  });
}

TensorInfo picked(const TensorInfo& tensor, std::size_t axis, const Integers& places) {
  Elements shape = *tensor.shape;
  shape[axis] = std::ssize(places);
  const int at = static_cast<int>(axis);
  return generated(tensor.type, shape,
                   [&](const Dims& index) { return element_at(tensor, index.with(at, places[index[at]])); });
}

TensorInfo fold_gather(const Node& node) {
  Elements shape = node.shape(0);
  const std::size_t axis = axis_index(node.integer("axis", 0), shape.size());
  Integers places = integers(node.data(1, "indices"));
  for (int64_t& place : places) place = static_cast<int64_t>(axis_index(place, integers(shape)[axis]));
  shape.insert(shape.erase(shape.begin() + static_cast<int64_t>(axis)), node.shape(1).begin(), node.shape(1).end());
  return {node.input(0).type, shape, picked(node.input(0), axis, places).data};
}

Integers steps_from(int64_t first, int64_t count, int64_t step) {
  Integers places;
  for (int64_t index = 0; index < count; ++index) places.push_back(first + index * step);
  return places;
}

TensorInfo fold_slice(const Node& node) {
  TensorInfo result = node.input(0);
  for (const SlicedAxis& slice : sliced_axes(node)) {
    const auto [first, count] = slice.within(integers(node.shape(0))[slice.axis]);
    result = picked(result, slice.axis, steps_from(first, count, slice.step));
  }
  return result;
}

std::vector<TensorInfo> fold_split(const Node& node) {
  std::vector<TensorInfo> parts;
  int64_t first = 0;
  for (const int64_t size : split_sizes(node)) {
    if (size > integers(node.shape(0))[node.axis(0)] - first) decline("the sizes pass the axis");
    parts.push_back(picked(node.input(0), node.axis(0), steps_from(first, size, 1)));
    first += size;
  }
  return parts;
}

TensorInfo fold_cast(const Node& node) {
  TensorInfo result = inferred(node);
  result.data = node.data(0, "data");
  for (Element& element : *result.data) element = cast_element(element, result.type);
  return result;
}

/// Folds only a reduction of all elements to one, such as the product of a shape.
TensorInfo fold_reduction(const Node& node) {
  TensorInfo result = inferred(node);
  if (volume(fixed_shape(*result.shape)) != 1 || node.data(0, "data").empty()) decline("not shape arithmetic");
  const std::string kind = node.op_type.substr(std::string_view("Reduce").size());
  result.data = {formula_of(kind == "Prod" ? "Mul" : kind)(node, node.data(0, "data"))};
  return result;
}

TensorInfo fold_elementwise(const Node& node, const Formula& formula) {
  if (node.attributes.contains("axis")) decline("not shape arithmetic");
  Elements shape = node.shape(0);
  for (std::size_t input = 1; input < node.inputs.size(); ++input) {
    if (node.has_input(input)) shape = broadcast_lengths(shape, node.shape(input));
  }
  Elements operands(node.inputs.size());
  return generated(formula_type(node), shape, [&](const Dims& index) {
    for (std::size_t input = 0; input < operands.size(); ++input) {
      if (node.has_input(input)) operands[input] = element_at(node.input(input), index);
    }
    return formula(node, operands);
  });
}

}  // namespace

std::vector<TensorInfo> fold(const Node& node) {
  static const std::map<std::string, TensorInfo (*)(const Node&)> folders = {
      {"Constant", fold_constant},    {"ConstantOfShape", fold_filled},
      {"Range", fold_range},          {"Identity", fold_view},
      {"Reshape", fold_view},         {"Flatten", fold_view},
      {"Unsqueeze", fold_view},       {"Squeeze", fold_view},
      {"Expand", fold_expand},        {"Transpose", fold_transpose},
      {"Concat", fold_concat},        {"Gather", fold_gather},
      {"Slice", fold_slice},          {"Cast", fold_cast},
      {"ReduceProd", fold_reduction}, {"ReduceSum", fold_reduction},
      {"ReduceMin", fold_reduction},  {"ReduceMax", fold_reduction}};
  // These three ops need only an input's shape or type, and not its elements.
  if (node.op_type == "Shape") return {fold_shape(node)};
  if (node.op_type == "Size") return {fold_size(node)};
  if (node.op_type == "CastLike") return {fold_cast(node)};
  for (std::size_t index = 0; index < node.inputs.size(); ++index) {
    if (!node.has_input(index)) continue;
    if (!node.inputs[index].data) return {};
    fixed_shape(node.shape(index));
  }
  if (node.op_type == "Split") return fold_split(node);
  if (const Formula formula = formula_of(node.op_type)) return {fold_elementwise(node, formula)};
  const auto folder = folders.find(node.op_type);
  if (folder == folders.end()) return {};
  return {folder->second(node)};
}

}  // namespace tilelab::internal::model
