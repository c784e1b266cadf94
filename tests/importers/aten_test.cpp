// Importing pasted lists of ATen calls.
#include <gmock/gmock.h>

#include <tilelab/aten.hpp>
#include <tilelab/tilelab.hpp>

#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

ImportedModel imported_calls(const std::string& op, const std::string& text) {
  const TempFolder folder;
  return import_aten_calls(folder.write("calls.txt", text), {.ops = {op}}, DType::fp32);
}

/// The result of the one call in `text`, when each input holds 0, 1, 2 and so on.
Tensor result_of_call(const std::string& op, const std::string& text) {
  const Program program = lower(to_suite(imported_calls(op, text)).function());
  Tensors inputs;
  for (const GlobalTensor& tensor : program.tensors) {
    if (tensor.is_input) inputs.emplace(tensor.name, Tensor::arange(tensor.type));
  }
  return simulate(program, inputs).outputs.at("y");
}

TEST(AtenImport, FindsCallsHoweverTheyAreLaidOut) {
  const ImportedModel model = imported_calls("torch.ops.aten.constant_pad_nd.default", R"(An int or a Tensor fails:
["Tensor<[1, 2]> self = ?", "List[int] pad = [1, -1]", "number value = -1.5"],
['Tensor<[1, 2]> self = ?', 'List[int] pad = [1, -1]', 'number value = -1.5']
| 2 | Tensor<[1, 2]> self = ?,<br>List[int]<> pad = [1, -1],<br>number value = -1.5 | Failed |
[
    "Tensor<[1, 2]> self = ?",
    "List[int] pad = [1, -1]",
    "number value = -1.5",
])");
  EXPECT_EQ(model.imported, 4);
  EXPECT_EQ(model.cases, 1);
  EXPECT_THAT(to_suite(model).case_names(), ElementsAre("constant_pad_nd_line2"));
}

TEST(AtenImport, CallsComputeWhatPyTorchDoes) {
  const auto values = [](const char* op, const std::string& arguments) {
    return result_of_call(op, "Tensor<[2, 2]> self = ?, " + arguments).values();
  };
  EXPECT_THAT(values("constant_pad_nd", "List[int] pad = [1, -1], number value = 7"), ElementsAre(7, 0, 7, 2));
  EXPECT_THAT(values("reflection_pad1d", "List[int] padding = [1, 0]"), ElementsAre(1, 0, 1, 3, 2, 3));
  EXPECT_THAT(values("aten.add_.Tensor", "Tensor<[2]> other = ?, number alpha = 10"), ElementsAre(0, 11, 2, 13));
  EXPECT_THAT(values("aten::rsub", "number other = 1.0"), ElementsAre(1, 0, -1, -2));
  EXPECT_THAT(values("clamp", "Optional[number] min = ?, Optional[number] max = 2"), ElementsAre(0, 1, 2, 2));
  EXPECT_THAT(values("select.int", "int dim = -1, int index = -1"), ElementsAre(1, 3));
  EXPECT_THAT(values("slice", "Optional[int] start = 1, Optional[int] end = 9223372036854775807"), ElementsAre(2, 3));
  EXPECT_THAT(values("flip", "List[int] dims = [0, 1]"), ElementsAre(3, 2, 1, 0));
  EXPECT_THAT(values("flip", "\u201cList[int]\u00a0dims = [0]\u201d"), ElementsAre(2, 3, 0, 1));
  EXPECT_THAT(values("t", ""), ElementsAre(0, 2, 1, 3));
  EXPECT_THAT(values("sum.dim_IntList", "Optional[List[int]] dim = [0], bool keepdim = True"), ElementsAre(2, 4));
  EXPECT_THAT(result_of_call("cat", "List[Tensor] tensors = [<[1, 2]>, <[1, 1]>], int dim = 1").values(),
              ElementsAre(0, 1, 0));
  EXPECT_EQ(result_of_call("expand", "Tensor<[3, 1]> self = ?, List[int] size = [2, -1, 4]").shape(), Shape({2, 3, 4}));
}

TEST(AtenImport, SaysWhyACallIsLeftOut) {
  const ImportedModel model =
      imported_calls("constant_pad_nd", R"(["Tensor<[s0, 2]> self = ?", "List[int] pad = [0, 1]"]
["Tensor<[2]> self = ?", "List[int] pad = [0, 1]", "int dim = 0"]
["Tensor<[s0 + 1]> self = ?", "List[int] pad = [0, 1]"]
["Tensor<[2]> self = ?", "List[int] pad = [0, 1
["Tensor<[2, )");
  EXPECT_EQ(model.imported, 1);
  EXPECT_THAT(model.notes, ElementsAre(HasSubstr(R"("s0" is set to 1)")));
  std::vector<std::string> reasons;
  for (const ModelNode& node : model.left_out) reasons.push_back(node.name + ": " + node.reason);
  EXPECT_THAT(reasons, ElementsAre(HasSubstr(R"(line 2: the op takes no argument "dim")"), HasSubstr("s0 + 1"),
                                   HasSubstr("line 4"), HasSubstr("cut short")));
  EXPECT_THAT(message_of([] { imported_calls("aten.rellu.default", ""); }), HasSubstr(R"(Did you mean "relu")"));
  EXPECT_THAT(message_of([] { imported_calls("relu", "It fails."); }), HasSubstr("holds no ATen call"));
}

}  // namespace
}  // namespace tilelab::test
