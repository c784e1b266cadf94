// The message for an op that another tool would know.
#include <gmock/gmock.h>

#include <tilelab/operators.hpp>

#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

TEST(OtherNames, LeadToTheOperatorThatWasMeant) {
  for (const auto& entry : std::map<std::string, std::string>{{"sum", "reduce_sum"},
                                                              {"ReduceSum", "reduce_sum"},
                                                              {"aten.constant_pad_nd.default", "pad"},
                                                              {"torch.ops.aten._softmax.default", "softmax"},
                                                              {"aten::add_", "add"},
                                                              {"tosa.pad", "pad"},
                                                              {"ttnn.typecast", "cast"},
                                                              {"np.transpose", "permute"},
                                                              {"aten.transpose.int", "transpose"},
                                                              {"stablehlo.select", "where"},
                                                              {"aten.select.int", "slice"},
                                                              {"max", R"(maximum" or "reduce_max)"}}) {
    EXPECT_THAT(message_of([&] { builtin_operators().find(entry.first); }),
                ::testing::HasSubstr("Did you mean \"" + entry.second + "\"?"));
  }
}

}  // namespace
}  // namespace tilelab::test
