// An ONNX model as plain structs, so that one source file alone needs the ONNX headers.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tilelab/dims.hpp>
#include <tilelab/dtype.hpp>
#include <tilelab/error.hpp>
#include <variant>
#include <vector>

namespace tilelab::internal::model {

/// Larger constants are known by their shape alone.
inline constexpr int64_t max_constant_elements = 1024;
/// The last opset whose changes were checked against this importer.
inline constexpr int64_t newest_opset = 25;

/// ONNX's codes for the element types that matter by name here.
enum TypeCode : std::uint8_t { float_code = 1, int32_code = 6, int64_code = 7 };

/// An element or an axis's length. Text is a named dimension, and `std::monostate` is unknown.
using Element = std::variant<std::monostate, int64_t, double, std::string>;
using Elements = std::vector<Element>;
using Integers = std::vector<int64_t>;

/// What is known of a tensor before the model runs.
struct TensorInfo {
  int64_t type = 0;
  std::optional<Elements> shape{};
  /// In row-major order. With it, every entry of `shape` is an integer.
  std::optional<Elements> data{};
};

struct Property {
  Integers integers{};
  std::string text{};
  /// Any numeric attribute, as a Constant node would give it.
  TensorInfo tensor{};
};

struct Node {
  std::string name{};
  std::string op_type{};
  /// Empty for ONNX's own operators.
  std::string domain{};
  int64_t opset = 0;
  bool has_subgraph = false;
  std::vector<std::string> input_names{};
  std::vector<std::string> output_names{};
  std::map<std::string, Property> attributes{};
  /// One for each name, filled in as the graph is walked.
  std::vector<TensorInfo> inputs{};

  bool has_input(std::size_t index) const { return index < input_names.size() && !input_names[index].empty(); }
  // These throw `Error` where the model doesn't say.
  const TensorInfo& input(std::size_t index) const;
  const Elements& shape(std::size_t index) const;
  const Elements& data(std::size_t index, std::string_view role) const;
  int64_t integer(const std::string& attribute, int64_t fallback) const;
  /// A list that is an attribute in old opsets and an input in new ones. Nothing if it is neither.
  std::optional<Elements> list(const std::string& attribute, std::size_t index) const;
};

struct Model {
  int64_t opset = 0;
  std::vector<Node> nodes{};
  std::vector<std::string> input_names{};
  /// The inputs and the initializers.
  std::map<std::string, TensorInfo> given{};
  /// The file's value_info and outputs.
  std::map<std::string, TensorInfo> declared{};
  /// The ONNX library's inference for `nodes[index]`. Empty where it can't tell.
  std::function<std::vector<TensorInfo>(std::size_t index, const Node& node)> infer{};
};

/// The reader module's entry. Returns false unless `bytes` are a whole model.
extern "C" bool tilelab_read_onnx(const std::string& bytes, Model& model);

Model load_model(const std::filesystem::path& path);

/// Gives up on a node, for this reason.
[[noreturn]] void decline(std::string reason);
Integers integers(const Elements& elements);
inline Elements elements(const Integers& values) { return {values.begin(), values.end()}; }
/// Counts a negative axis from the end.
std::size_t axis_index(int64_t axis, std::size_t rank);
std::optional<DType> dtype_of(int64_t type);
std::string type_name(int64_t type);

/// The node's result, if it is a small constant. Throws `Error` where the operands don't allow it.
std::optional<TensorInfo> fold(const Node& node);

/// The result of the nodes that the ONNX library infers too little of, or knows only in older opsets.
std::optional<TensorInfo> own_inference(const Node& node);
/// Every before, then every after, for all axes.
Integers pad_amounts(const Node& node);
/// The target with its zeros replaced. It may still hold a -1.
Elements reshape_target(const Node& node);
Elements reshaped(const Node& node);
/// Empty if the node reduces nothing.
Integers reduced_axes(const Node& node);
Integers permutation(const Node& node);

}  // namespace tilelab::internal::model
