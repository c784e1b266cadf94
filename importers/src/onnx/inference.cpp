// Follows what is known of each tensor through an ONNX model: by rules of our own or the ONNX library's, by folding,
// and last by what the file declares.
#include "onnx/inference.hpp"

#include <fmt/core.h>

#include "model/region_case.hpp"
#include "onnx/folding.hpp"
#include "onnx/shapes.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal::model {
namespace {

bool has_unknowns(const std::optional<Elements>& elements) {
  return !elements || std::ranges::count(*elements, Element()) > 0;
}

/// Whether the tensor is a list of integers, such as a shape or pad amounts.
bool is_amounts(const TensorInfo& tensor) {
  return (tensor.type == int64_code || tensor.type == int32_code) && tensor.shape && tensor.shape->size() <= 2;
}

}  // namespace

Inference::Inference(ModelFile& file, Bindings symbols, bool keeps_open) : file_(file), symbols_(std::move(symbols)) {
  for (const auto& [name, tensor] : file_.given) constants_.insert(name);
  const Bindings given = symbols_;
  std::set<std::string> all;
  for (const std::string& input : file_.input_names) {
    constants_.erase(input);
    auto& shape = file_.given[input].shape;
    for (std::size_t axis = 0; shape && axis < shape->size(); ++axis) {
      Element& length = (*shape)[axis];
      if (length == Element() || length == Element("?")) length = fmt::format("{}_dim{}", safe_name(input), axis);
      if (!std::holds_alternative<std::string>(length)) continue;
      const std::string symbol = std::get<std::string>(length);
      all.insert(symbol);
      if (!given.contains(symbol)) open_.insert(symbol);
      if (given.contains(symbol) || !keeps_open) length = symbols_.emplace(symbol, 1).first->second;
    }
  }
  for (const auto& [symbol, value] : given) {
    if (all.empty())
      throw Error(option_name("symbols"),
                  fmt::format("unknown symbol {}: the model's inputs have no open dimension.", quote(symbol)));
    if (!all.contains(symbol)) throw Error(option_name("symbols"), unknown("symbol", symbol, {all.begin(), all.end()}));
    if (value < 0)
      throw Error(option_name("symbols"),
                  fmt::format("{} is a length, so it can't be {}. Use 0 or more.", quote(symbol), value));
  }
}

void Inference::visit(std::size_t index, Node& node) {
  for (const std::string& name : node.input_names)
    node.inputs.push_back(name.empty() ? TensorInfo() : file_.given[name]);
  infer(index, node);
  node.outputs.resize(node.output_names.size());
  const bool is_settled = gives_constants(node);
  for (std::size_t output = 0; output < node.outputs.size(); ++output) {
    const std::string& name = node.output_names[output];
    const TensorInfo& tensor = file_.given[name] = node.outputs[output] = completed(node.outputs[output], name);
    if (is_settled || tensor.data) constants_.insert(name);
    if (has_unknowns(tensor.shape) || (is_constant(name) && is_amounts(tensor) && has_unknowns(tensor.data))) {
      const std::string inherited = root_cause(node);
      causes_[name] = inherited.empty() ? own_cause(node) : inherited;
    }
  }
}

void Inference::learn(const std::string& tensor, const TensorInfo& found) {
  file_.given[tensor] = found;
  causes_.erase(tensor);
}

std::string Inference::root_cause(const Node& node) const {
  for (const std::string& name : node.input_names) {
    if (const auto cause = causes_.find(name); cause != causes_.end() && !name.empty()) return cause->second;
  }
  return {};
}

void Inference::infer(std::size_t index, Node& node) {
  if (!node.domain.empty() || node.has_subgraph || node.opset > newest_opset) return;
  try {
    node.outputs = own_inference(node);
    // The ONNX library is slow, so it is asked only about nodes that don't fold without its inference.
    if (fold_into(node) || !node.outputs.empty()) return;
    node.outputs = file_.infer(index, node);
    fold_into(node);
  } catch (const Error&) {
    // The ONNX library isn't asked, since it would guess: it takes a reduction's unknown axes for all axes.
  }
}

bool Inference::fold_into(Node& node) {
  try {
    std::vector<TensorInfo> folded = folded_elements_ < max_folded_elements ? fold(node) : std::vector<TensorInfo>();
    if (folded.empty()) return false;
    for (const TensorInfo& tensor : folded) folded_elements_ += tensor.data ? std::ssize(*tensor.data) : 0;
    node.outputs = std::move(folded);
    return true;
  } catch (const Error&) {
    return false;  // the result is too large or partly unknown, but its shape may still be inferred
  }
}

/// Only the inputs' dimensions are symbols: any other name is of unknown size.
TensorInfo Inference::completed(TensorInfo tensor, const std::string& name) {
  const TensorInfo& declared = file_.declared[name];
  if (declared.type != 0 && !tensor.data) tensor.type = declared.type;
  if (!tensor.shape) tensor.shape = declared.shape;
  const auto resolved = [&](const Element& length) -> Element {
    const auto* symbol = std::get_if<std::string>(&length);
    if (const auto* fixed = std::get_if<int64_t>(&length)) return *fixed >= 0 ? length : Element();
    if (symbol != nullptr && symbols_.contains(*symbol)) return symbols_.at(*symbol);
    return symbol != nullptr && open_.contains(*symbol) ? length : Element();
  };
  for (std::size_t axis = 0; tensor.shape && axis < tensor.shape->size(); ++axis) {
    Element& length = (*tensor.shape)[axis] = resolved((*tensor.shape)[axis]);
    if (length == Element() && declared.shape && declared.shape->size() == tensor.shape->size())
      length = resolved((*declared.shape)[axis]);
  }
  return tensor;
}

bool Inference::gives_constants(const Node& node) const {
  const bool is_random =
      node.op_type.starts_with("Random") || node.op_type == "Bernoulli" || node.op_type == "Multinomial";
  if (!node.domain.empty() || node.has_subgraph || is_random) return false;
  const std::size_t read =
      node.op_type == "CastLike" ? std::min<std::size_t>(1, node.inputs.size()) : node.inputs.size();
  return std::ranges::all_of(std::span(node.input_names).first(read),
                             [&](const std::string& name) { return name.empty() || is_constant(name); });
}

std::string Inference::own_cause(const Node& node) const {
  for (const TensorInfo& input : node.inputs) {
    for (const auto* elements : {&input.data, &input.shape}) {
      for (const Element& element : elements->value_or(Elements())) {
        if (const auto* symbol = std::get_if<std::string>(&element))
          return "shapes depend on " + open_dimension_text(*symbol);
      }
    }
  }
  return fmt::format("what comes of {} {} isn't known before the model runs", shortened(node.op_type),
                     quote(node.name));
}

}  // namespace tilelab::internal::model
