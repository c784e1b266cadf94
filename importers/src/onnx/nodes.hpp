// An ONNX model as plain structs, so that only the reader needs the ONNX headers.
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
/// The limit on the elements of all folded constants together.
inline constexpr int64_t max_folded_elements = int64_t{1} << 23;
/// The limit on a model's nodes, once its functions are inlined.
inline constexpr int64_t max_nodes = 1'000'000;
/// The last opset whose changes were checked against this importer.
inline constexpr int64_t newest_opset = 28;

/// ONNX's codes for the element types that matter by name here.
enum TypeCode : std::uint8_t {
  float_code = 1,
  uint8_code = 2,
  int32_code = 6,
  int64_code = 7,
  bool_code = 9,
  double_code = 11
};

/// An element or an axis's length. Text is a named dimension, and `std::monostate` is unknown.
using Element = std::variant<std::monostate, int64_t, double, std::string>;
using Elements = std::vector<Element>;
using Integers = std::vector<int64_t>;

inline bool is_fixed(const Element& element) { return std::holds_alternative<int64_t>(element); }

/// What is known of a tensor before the model runs.
struct TensorInfo {
  int64_t type = 0;
  std::optional<Elements> shape{};
  /// The elements in row-major order. If they are known, every entry of `shape` is an integer.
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
  /// An entry for each input name and each output name, filled in as the graph is walked.
  std::vector<TensorInfo> inputs{};
  std::vector<TensorInfo> outputs{};
  /// The indices of the outputs that must be made: all but the optional outputs that nothing reads.
  std::vector<std::size_t> needed_outputs{};

  bool has_input(std::size_t index) const { return index < input_names.size() && !input_names[index].empty(); }
  // These accessors throw `Error` if the model doesn't give the answer.
  const TensorInfo& input(std::size_t index) const;
  const Elements& shape(std::size_t index) const;
  const Elements& data(std::size_t index, std::string_view role) const;
  int64_t integer(const std::string& attribute, int64_t fallback) const;
  double real(const std::string& attribute, double fallback) const;
  std::string text(const std::string& attribute, const std::string& fallback) const;
  std::size_t axis(int64_t fallback) const;
  /// A list that is an attribute in old opsets and an input in new ones. Nothing if it is neither.
  std::optional<Elements> list(const std::string& attribute, std::size_t index) const;
};

struct ModelFile {
  int64_t opset = 0;
  std::vector<Node> nodes{};
  std::vector<std::string> input_names{};
  std::vector<std::string> output_names{};
  /// The inputs and the initializers.
  std::map<std::string, TensorInfo> given{};
  /// The file's value_info and outputs.
  std::map<std::string, TensorInfo> declared{};
  /// The ONNX library's inference for `nodes[index]`. Empty where it can't tell.
  std::function<std::vector<TensorInfo>(std::size_t index, const Node& node)> infer{};
};

/// The reader module's entry. Returns false unless `bytes` are a whole model.
extern "C" bool tilelab_read_onnx(const std::string& bytes, ModelFile& model);

ModelFile load_model(const std::filesystem::path& path);

/// Gives up on a node, for this reason.
[[noreturn]] void decline(std::string reason);
/// The words of a reason for an open dimension, with the way to give it a value.
std::string open_dimension_text(const std::string& symbol);
/// Gives up on a node for want of a shape or a constant, which an earlier node may be to blame for.
struct NotKnown : Error {
  explicit NotKnown(std::string reason) : Error("", std::move(reason)) {}
};
Integers integers(const Elements& elements);
inline Elements elements(const Integers& values) { return {values.begin(), values.end()}; }
/// The axes from `first` to the last.
Integers axes_from(std::size_t first, std::size_t rank);
/// Counts a negative axis from the end.
std::size_t axis_index(int64_t axis, std::size_t rank);
std::optional<DType> dtype_of(int64_t type);
std::string type_name(int64_t type);
double largest_finite(DType floats);

}  // namespace tilelab::internal::model
