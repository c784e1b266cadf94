// Compares imported and folded nodes with ONNX's own node tests, from Debian's libonnx-testdata.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <set>
#include <tilelab/lower.hpp>
#include <tilelab/simulate.hpp>

#include "importers/onnx/builder.hpp"
#include "onnx/inference.hpp"
#include "onnx/translation.hpp"
#include "suite/graph_writer.hpp"

namespace tilelab::internal {
namespace {

struct NodeTest {
  std::string name;
  onnx::ModelProto model{};
  std::map<std::string, onnx::TensorProto> tensors{};

  const onnx::NodeProto& node() const { return model.graph().node(0); }

  std::filesystem::path saved(const test::TempFolder& folder, const std::vector<std::string>& constants) const {
    onnx::ModelProto copy = model;
    for (const std::string& constant : constants) {
      if (!constant.empty()) (*copy.mutable_graph()->add_initializer() = tensors.at(constant)).set_name(constant);
    }
    // Otherwise the importer could take the results' types from the file.
    for (auto& output : *copy.mutable_graph()->mutable_output()) output.clear_type();
    return folder.write("m.onnx", copy.SerializeAsString());
  }
};

/// Some ops are tested only in doubles, which tilelab lacks.
void narrow_doubles(NodeTest& one) {
  if (one.node().op_type() != "CumSum" && one.node().op_type() != "ReduceLogSumExp") return;
  for (auto& [name, tensor] : one.tensors) {
    if (tensor.data_type() != onnx::TensorProto::DOUBLE) continue;
    std::vector<double> wide(tensor.raw_data().size() / sizeof(double));
    std::memcpy(wide.data(), tensor.raw_data().data(), tensor.raw_data().size());
    const std::vector<float> narrow(wide.begin(), wide.end());
    tensor.set_raw_data(narrow.data(), narrow.size() * sizeof(float));
    tensor.set_data_type(onnx::TensorProto::FLOAT);
  }
  one.model.mutable_graph()->mutable_input(0)->mutable_type()->mutable_tensor_type()->set_elem_type(
      onnx::TensorProto::FLOAT);
}

/// Those of one node, whose inputs and outputs are all tensors.
std::vector<NodeTest> node_tests() {
  std::vector<NodeTest> tests;
  for (const auto& entry : std::filesystem::directory_iterator("/usr/share/libonnx-testdata/data/node")) {
    NodeTest one{entry.path().filename().string()};
    const auto read = [&](const std::string& file, auto& message) {
      std::ifstream stream(entry.path() / file, std::ios::binary);
      return message.ParseFromIstream(&stream);
    };
    const auto read_all = [&](const char* role, const auto& values) {
      int index = 0;
      return std::ranges::all_of(values, [&](const onnx::ValueInfoProto& value) {
        onnx::TensorProto& tensor = one.tensors[value.name()];
        const std::string file = fmt::format("test_data_set_0/{}_{}.pb", role, index++);
        if (!value.type().has_tensor_type() || !read(file, tensor)) return false;
        tensor.set_data_type(value.type().tensor_type().elem_type());  // the files of bf16 say uint16
        return true;
      });
    };
    if (read("model.onnx", one.model) && one.model.graph().node_size() == 1 &&
        read_all("input", one.model.graph().input()) && read_all("output", one.model.graph().output()))
      narrow_doubles(tests.emplace_back(std::move(one)));
  }
  return tests;
}

test::Numbers shape_of(const onnx::TensorProto& proto) { return {proto.dims().begin(), proto.dims().end()}; }

Tensor tensor_of(const onnx::TensorProto& proto, DType dtype) {
  Tensor tensor(TensorType(Shape(shape_of(proto)), dtype));
  const std::string& raw = proto.raw_data();
  if (std::ssize(raw) != volume(tensor.shape()) * size_of(dtype)) throw std::runtime_error("another dtype's data");
  if (!raw.empty()) std::memcpy(tensor.mutable_bytes().data(), raw.data(), raw.size());
  return tensor;
}

void expect_values(const std::vector<double>& values, const onnx::TensorProto& proto, DType dtype) {
  const std::vector<double> expected = tensor_of(proto, dtype).values();
  ASSERT_EQ(values.size(), expected.size());
  // These tests cut fp32 short to make bf16, where ONNX now rounds.
  const double relative = dtype == DType::bf16 ? 0x1p-7 : dtype == DType::fp16 ? 0x1p-10 : 1e-4;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const bool is_exact = !is_float(dtype) || !std::isfinite(expected[index]);
    const double room = is_exact ? 0 : 1e-6 + relative * std::abs(expected[index]);
    ASSERT_THAT(values[index], testing::NanSensitiveDoubleNear(expected[index], room)) << "element " << index;
  }
}

/// The inputs that are amounts, axes, shapes or limits, which a real model holds as constants.
std::vector<std::string> settings_of(const onnx::NodeProto& node) {
  static const std::set<std::string> ops = {"Pad",   "Reshape", "Squeeze", "Unsqueeze", "Dropout",
                                            "Slice", "Split",   "Gather",  "ReduceSum", "Expand",
                                            "Clip",  "Pow",     "Tile",    "Resize",    "CumSum"};
  if (!ops.contains(node.op_type())) return {};
  return {node.input().begin() + 1, node.input().end()};
}

void expect_simulated(const NodeTest& one, const ModelNode& node) {
  // Through a file, which tests the writer too.
  const Function function = Suite::parse(to_json(node.function.value())).function();
  const std::vector<std::string> outputs = output_names(function);
  const Program program = lower(function);
  Tensors inputs;
  for (const GlobalTensor& tensor : program.tensors) {
    if (tensor.is_input) inputs.emplace(tensor.name, tensor_of(one.tensors.at(tensor.name), tensor.type.dtype()));
  }
  const Result result = simulate(program, inputs, {.threads = 1});
  EXPECT_TRUE(result.mismatches.empty());
  ASSERT_EQ(outputs.size(), node.outputs.size());
  for (std::size_t index = 0; index < node.outputs.size(); ++index) {
    const Tensor& output = result.outputs.at(outputs[index]);
    const onnx::TensorProto& expected = one.tensors.at(node.outputs[index]);
    EXPECT_EQ(output.dtype(), model::dtype_of(expected.data_type()));
    EXPECT_EQ(output.shape(), Shape(shape_of(expected)));
    expect_values(output.values(), expected, output.dtype());
  }
}

TEST(OnnxNodeTests, ImportedNodesGiveTheirValues) {
  const test::TempFolder folder;
  std::set<std::string> uncovered;
  std::set<std::string> covered;
  int compared = 0;
  for (const NodeTest& one : node_tests()) {
    const std::string& op = one.node().op_type();
    if (std::ranges::count(model::rules(), op, &model::Rule::op_type) == 0) continue;
    SCOPED_TRACE(one.name);
    const ModelNode node = load_onnx(one.saved(folder, settings_of(one.node()))).nodes.at(0);
    if (node.status != NodeStatus::timed) {
      EXPECT_THAT(node.reason,
                  testing::ContainsRegex(
                      "unsupported|Cast it first|exponent|training|has outputs|cubic|tf_|batch_dims|one or two"));
      uncovered.insert(op);
      continue;
    }
    EXPECT_NO_THROW(expect_simulated(one, node));
    covered.insert(op);
    ++compared;
  }
  std::erase_if(uncovered, [&](const std::string& op) { return covered.contains(op); });
  EXPECT_THAT(uncovered, testing::IsEmpty());
  EXPECT_GE(compared, 450);
}

void expect_inferred(const model::TensorInfo& tensor, const onnx::TensorProto& expected) {
  const test::Numbers shape = shape_of(expected);
  ASSERT_EQ(tensor.shape->size(), shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (const auto* length = std::get_if<int64_t>(&(*tensor.shape)[axis])) {
      EXPECT_EQ(*length, shape[axis]) << "axis " << axis;
    }
  }
}

/// Nothing unless every element is known.
std::optional<std::vector<double>> folded_values(const model::TensorInfo& tensor) {
  if (!tensor.data || !model::dtype_of(tensor.type)) return std::nullopt;
  std::vector<double> values;
  for (const model::Element& element : *tensor.data) {
    if (element == model::Element()) return std::nullopt;
    const auto* whole = std::get_if<int64_t>(&element);
    values.push_back(whole != nullptr ? static_cast<double>(*whole) : std::get<double>(element));
  }
  return values;
}

TEST(OnnxNodeTests, MishGivesItsValuesThoughItIsNewerThanTheNodeTests) {
  const ModelNode node = test::Builder(18).node("Mish", {"x"}, "y").loaded().nodes.at(0);
  const Program program = lower(node.function.value());
  const Tensor x = Tensor::uniform(program.tensors.front().type, -12, 12);
  std::vector<double> expected = x.values();
  for (double& value : expected) value *= std::tanh(std::log1p(std::exp(value)));
  EXPECT_THAT(simulate(program, {{"x", x}}).outputs.at("y").values(),
              testing::Pointwise(testing::DoubleNear(1e-5), expected));
}

/// The result of the model's first node, whose only tensor input holds `values`.
std::vector<double> simulated(const test::Builder& model, const std::vector<float>& values) {
  const ModelNode node = model.loaded().nodes.at(0);
  if (node.status != NodeStatus::timed) throw std::runtime_error(node.reason);
  const Program program = lower(node.function.value());
  Tensor input(TensorType(Shape({std::ssize(values)}), DType::fp32));
  std::memcpy(input.mutable_bytes().data(), values.data(), values.size() * sizeof(float));
  return simulate(program, {{node.inputs.front(), input}}, {.threads = 1}).outputs.at("y").values();
}

/// Likewise, with that input as a constant.
std::vector<double> folded(test::Builder& model, const std::vector<float>& values) {
  auto& tensor = model.initializer("v", onnx::TensorProto::FLOAT, {std::ssize(values)});
  tensor.mutable_float_data()->Add(values.begin(), values.end());
  model::ModelFile file = model::load_model(model.saved());
  model::Node node = file.nodes.at(0);
  model::Inference(file, {}, false).visit(0, node);
  return folded_values(node.outputs.at(0)).value();
}

TEST(OnnxSpecification, SliceClampsItsStartToTheFirstElement) {
  const std::vector<float> values = {0, 1, 2, 3};
  for (const int64_t start : {-100, -5, -4, -2, 2, 100}) {
    for (const int64_t end : {-100, -5, -3, 0}) {
      for (const int64_t step : {-1, -2}) {
        SCOPED_TRACE(fmt::format("{}:{}:{}", start, end, step));
        std::vector<double> expected;
        const int64_t last = std::clamp<int64_t>(end < 0 ? end + 4 : end, -1, 3);
        for (int64_t at = std::clamp<int64_t>(start < 0 ? start + 4 : start, 0, 3); at > last; at += step)
          expected.push_back(values[at]);
        test::Builder model(13);
        model.input("v", {4}).constant("from", {start}).constant("to", {end}).constant("axis", {0});
        model.constant("step", {step}).node("Slice", {"v", "from", "to", "axis", "step"}, "y");
        EXPECT_EQ(model.loaded().nodes.at(0).shape, test::Numbers{std::ssize(expected)});
        EXPECT_EQ(simulated(model, values), expected);
        EXPECT_EQ(folded(model, values), expected);
      }
    }
  }
}

TEST(OnnxSpecification, ClipsAbsentBoundsAreTheFiniteLimits) {
  constexpr float largest = std::numeric_limits<float>::max();
  const std::vector<float> values = {-INFINITY, 1, INFINITY};
  const std::map<test::Names, std::vector<double>> results = {
      {{"v"}, {-largest, 1, largest}}, {{"v", "zero"}, {0, 1, largest}}, {{"v", "", "zero"}, {-largest, 0, 0}}};
  for (const auto& [inputs, expected] : results) {
    test::Builder model(13);
    model.input("v", {3}).scalar("zero", 0).node("Clip", inputs, "y");
    EXPECT_EQ(simulated(model, values), expected);
    EXPECT_THAT(to_json(model.loaded({.floats = DType::fp16}).nodes.at(0).function.value()),
                testing::HasSubstr("65504"));
    EXPECT_EQ(folded(model, values), expected);
  }
}

TEST(OnnxSpecification, ActivationsKeepSmallResults) {
  const auto ratio = [](const char* op, float x, double expected) {
    return simulated(test::Builder(18).input("v", {1}).node(op, {"v"}, "y"), {x}).at(0) / expected;
  };
  EXPECT_NEAR(ratio("Softplus", -30, std::exp(-30.0)), 1, 1e-5);
  EXPECT_NEAR(ratio("Mish", -30, -30 * std::exp(-30.0)), 1, 3e-5);
  EXPECT_NEAR(ratio("Elu", -1e-9F, -1e-9), 1, 1e-5);
}

TEST(OnnxNodeTests, ConstantNodesGiveTheirShapesAndValues) {
  const test::TempFolder folder;
  int shapes = 0;
  int values_folded = 0;
  for (const NodeTest& one : node_tests()) {
    SCOPED_TRACE(one.name);
    model::ModelFile file =
        model::load_model(one.saved(folder, {one.node().input().begin(), one.node().input().end()}));
    model::Node node = file.nodes.at(0);
    model::Inference(file, {}, false).visit(0, node);
    for (std::size_t index = 0; index < node.outputs.size(); ++index) {
      const model::TensorInfo& output = node.outputs[index];
      if (!output.shape || node.output_names[index].empty()) continue;
      const onnx::TensorProto& expected = one.tensors.at(node.output_names[index]);
      if (output.type != 0) {
        EXPECT_EQ(output.type, expected.data_type());
      }
      expect_inferred(output, expected);
      ++shapes;
      if (const auto values = folded_values(output)) {
        expect_values(*values, expected, *model::dtype_of(output.type));
        ++values_folded;
      }
    }
  }
  EXPECT_GE(shapes, 886);
  EXPECT_GE(values_folded, 257);
}

}  // namespace
}  // namespace tilelab::internal
