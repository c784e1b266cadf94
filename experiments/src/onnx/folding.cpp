// Evaluates the small constant subgraphs that exporters write for amounts, axes and shapes.

#include <cmath>
#include <set>

#include "onnx/model.hpp"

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

/// Broadcasts, as in NumPy.
Element element_at(const TensorInfo& tensor, const Dims& index) {
  const Shape shape = fixed_shape(*tensor.shape);
  int64_t offset = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    offset = offset * shape[axis] + (shape[axis] == 1 ? 0 : index[axis + index.rank() - shape.rank()]);
  }
  return tensor.data->at(offset);
}

TensorInfo with_shape(const Node& node, const Elements& shape) {
  if (volume(fixed_shape(shape)) != std::ssize(node.data(0, "data"))) decline("the element count changes");
  return {node.input(0).type, shape, node.input(0).data};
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

TensorInfo fold_unsqueeze(const Node& node) {
  const Integers axes = integers(node.list("axes", 1).value_or(Elements{}));
  Elements shape = node.shape(0);
  std::set<std::size_t> places;
  for (const int64_t axis : axes) places.insert(axis_index(axis, shape.size() + axes.size()));
  if (places.size() != axes.size()) decline("an axis is listed twice");
  for (const std::size_t place : places) shape.emplace(shape.begin() + static_cast<int64_t>(place), int64_t{1});
  return with_shape(node, shape);
}

TensorInfo fold_squeeze(const Node& node) {
  const Elements& before = node.shape(0);
  std::set<std::size_t> places;
  for (const int64_t axis : integers(node.list("axes", 1).value_or(Elements{})))
    places.insert(axis_index(axis, before.size()));
  Elements shape;
  for (std::size_t axis = 0; axis < before.size(); ++axis) {
    if (places.empty() ? before[axis] != Element(int64_t{1}) : !places.contains(axis)) shape.push_back(before[axis]);
  }
  return with_shape(node, shape);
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

Integers slice_places(int64_t length, int64_t start, int64_t end, int64_t step) {
  if (step == 0) decline("a step of 0");
  if (length == 0) return {};
  step = std::clamp(step, -length, length);
  const int64_t last = step > 0 ? length : length - 1;
  start = std::clamp<int64_t>(start < 0 ? start + length : start, 0, last);
  end = std::clamp<int64_t>(end < 0 ? end + length : end, step > 0 ? 0 : -1, last);
  Integers places;
  for (int64_t place = start; step > 0 ? place < end : place > end; place += step) places.push_back(place);
  return places;
}

TensorInfo fold_slice(const Node& node) {
  const auto list = [&](const char* name, std::size_t input) {
    return integers(node.list(name, input).value_or(Elements{}));
  };
  const Integers starts = list("starts", 1);
  const auto entry = [&](const Integers& values, std::size_t index, int64_t fallback) {
    if (!values.empty() && values.size() != starts.size()) decline("the lists differ in length");
    return values.empty() ? fallback : values[index];
  };
  TensorInfo result = node.input(0);
  for (std::size_t index = 0; index < starts.size(); ++index) {
    const std::size_t axis =
        axis_index(entry(list("axes", 3), index, static_cast<int64_t>(index)), node.shape(0).size());
    const int64_t length = integers(*result.shape)[axis];
    const int64_t end = entry(list("ends", 2), index, length);
    result = picked(result, axis, slice_places(length, starts[index], end, entry(list("steps", 4), index, 1)));
  }
  return result;
}

Element cast_element(const Element& element, int64_t type) {
  const auto* real = std::get_if<double>(&element);
  const auto* whole = std::get_if<int64_t>(&element);
  if (real == nullptr && whole == nullptr) return type == int64_code || type == int32_code ? element : Element();
  if (type == int64_code && whole != nullptr) return element;
  const double number = real != nullptr ? *real : static_cast<double>(*whole);
  const DType dtype = type == int64_code ? DType::int32 : dtype_of(type).value();
  if (is_float(dtype)) {
    const auto single = static_cast<float>(number);
    Bits bits = 0;
    narrow(dtype, std::span(&single, 1), reinterpret_cast<std::byte*>(&bits));
    return to_number(bits, dtype);
  }
  const bool fits = number >= static_cast<double>(lowest(dtype)) && number <= static_cast<double>(highest(dtype));
  return fits ? Element(static_cast<int64_t>(number)) : Element();
}

TensorInfo fold_cast(const Node& node) {
  const int64_t type = node.op_type == "CastLike" ? node.input(1).type : node.integer("to", 0);
  if (type != int64_code && !dtype_of(type)) decline("no such dtype");
  TensorInfo result{type, node.shape(0), node.data(0, "data")};
  for (Element& element : *result.data) element = cast_element(element, type);
  return result;
}

Element combined(const std::string& op, const Element& first, const Element& second) {
  if (!std::holds_alternative<int64_t>(first) || !std::holds_alternative<int64_t>(second)) return {};
  const int64_t left = std::get<int64_t>(first);
  const int64_t right = std::get<int64_t>(second);
  if (op == "Div") return right > 0 ? Element(left / right) : Element();
  if (op == "Mul") return checked_multiply(left, right);
  return checked_add(left, op == "Add" ? right : checked_multiply(right, -1));
}

TensorInfo fold_arithmetic(const Node& node) {
  if (node.input(0).type != int64_code || node.attributes.contains("axis")) decline("not shape arithmetic");
  const bool left_leads = std::pair(node.data(0, "data").size(), node.shape(0).size()) >=
                          std::pair(node.data(1, "data").size(), node.shape(1).size());
  const TensorInfo& large = node.input(left_leads ? 0 : 1);
  const TensorInfo& small = node.input(left_leads ? 1 : 0);
  const bool is_number = small.data->size() == 1 && small.shape->size() <= large.shape->size();
  if (!is_number && small.shape != large.shape) decline("the shapes differ");
  return generated(int64_code, *large.shape, [&](const Dims& index) {
    return combined(node.op_type, element_at(node.input(0), index), element_at(node.input(1), index));
  });
}

}  // namespace

std::optional<TensorInfo> fold(const Node& node) {
  static const std::map<std::string, TensorInfo (*)(const Node&)> folders = {
      {"Constant", fold_constant},
      {"ConstantOfShape", fold_filled},
      {"Identity", [](const Node& same) { return same.input(0); }},
      {"Reshape", [](const Node& reshape) { return with_shape(reshape, reshaped(reshape)); }},
      {"Unsqueeze", fold_unsqueeze},
      {"Squeeze", fold_squeeze},
      {"Transpose", fold_transpose},
      {"Concat", fold_concat},
      {"Gather", fold_gather},
      {"Slice", fold_slice},
      {"Cast", fold_cast},
      {"Add", fold_arithmetic},
      {"Sub", fold_arithmetic},
      {"Mul", fold_arithmetic},
      {"Div", fold_arithmetic}};
  // These two read only the type of an input.
  if (node.op_type == "Shape") return fold_shape(node);
  if (node.op_type == "CastLike") return fold_cast(node);
  for (std::size_t index = 0; index < node.inputs.size(); ++index) {
    if (!node.has_input(index)) continue;
    if (!node.inputs[index].data) return std::nullopt;
    fixed_shape(node.shape(index));
  }
  const auto folder = folders.find(node.op_type);
  return folder != folders.end() ? std::optional(folder->second(node)) : std::nullopt;
}

}  // namespace tilelab::internal::model
