// Writes the experiment of one ONNX node.
#include "onnx/case_writer.hpp"

#include <cmath>

#include "support/text.hpp"

namespace tilelab::internal::model {

std::string deployed_type(int64_t type, std::optional<DType> floats) {
  const bool is_real = type == double_code || (dtype_of(type) && is_float(*dtype_of(type)));
  return is_real && floats ? std::string(to_string(*floats)) : type_name(type);
}

Json lengths_json(const Elements& lengths, const std::string& tensor) {
  Json list = Json::array();
  for (const Element& length : lengths) {
    if (const auto* symbol = std::get_if<std::string>(&length)) {
      list.push_back(*symbol);
    } else if (const auto* fixed = std::get_if<int64_t>(&length)) {
      list.push_back(*fixed);
    } else {
      throw NotKnown("unknown shape of " + quote(tensor));
    }
  }
  return list;
}

Json axes_from(std::size_t first, std::size_t rank) {
  Json axes = Json::array();
  for (std::size_t axis = first; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

std::string CaseWriter::dtype(int64_t type) const {
  if (type == 0) throw NotKnown("unknown dtype");
  if (!dtype_of(type) && !(type == double_code && floats_)) decline("unsupported dtype " + type_name(type));
  return deployed_type(type, floats_);
}

Json CaseWriter::input(std::size_t index) {
  const Elements& shape = node.shape(index);
  const std::string& name = node.input_names[index];
  Json declaration = Json::object_t{{"shape", lengths_json(shape, name)}};
  declaration["dtype"] = dtype(node.input(index).type);
  json["inputs"][name] = std::move(declaration);
  return name;
}

std::optional<Json> CaseWriter::number(const TensorInfo& constant) const {
  if (!constant.data || constant.data->size() != 1) return std::nullopt;
  if (const auto* whole = std::get_if<int64_t>(&constant.data->front()))
    return constant.type == bool_code ? Json(*whole != 0) : Json(*whole);
  const auto* real = std::get_if<double>(&constant.data->front());
  if (real == nullptr) return std::nullopt;
  if (std::isnan(*real)) return Json("nan");
  if (std::isinf(*real)) return Json(*real > 0 ? "inf" : "-inf");
  if (!floats_) return Json(*real);
  const double largest = largest_finite(*floats_);
  return Json(std::clamp(*real, -largest, largest));
}

std::optional<Json> CaseWriter::number_beside(std::size_t index, std::size_t other) const {
  std::optional<Json> value = number(node.input(index));
  if (!value || node.input(index).type != node.input(other).type) return std::nullopt;
  const bool names_a_tensor =
      std::ranges::any_of(node.input_names, [&](const std::string& name) { return *value == Json(name); });
  std::size_t rank = 0;
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    if (input != index && node.has_input(input)) rank = std::max(rank, node.shape(input).size());
  }
  return names_a_tensor || node.shape(index).size() > rank ? std::nullopt : value;
}

Json CaseWriter::operand(std::size_t index, std::size_t other) {
  const std::optional<Json> value = number_beside(index, other);
  return value ? *value : input(index);
}

Json::array_t CaseWriter::operands(std::size_t first) {
  if (number_beside(first + 1, first)) return {input(first), operand(first + 1, first)};
  return {operand(first, first + 1), input(first + 1)};
}

Json CaseWriter::result_shape() const {
  const auto& known = node.outputs.front().shape;
  Elements shape = known.value_or(Elements(2));
  if (const auto open = std::ranges::find(shape, Element()); open != shape.end()) *open = int64_t{-1};
  return lengths_json(shape, node.output_names.front());
}

Json CaseWriter::add(const std::string& op, Json in, const Json::object_t& attributes, const std::string& suffix) {
  std::string out = "y" + suffix;
  while (std::ranges::count(node.input_names, out) > 0) out += "_";
  Json::object_t members = {{"op", op}, {"in", std::move(in)}, {"out", out}};
  members.insert(attributes.begin(), attributes.end());
  json["ops"].push_back(std::move(members));
  return out;
}

}  // namespace tilelab::internal::model
