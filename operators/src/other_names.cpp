// What PyTorch, NumPy, ONNX, TOSA, StableHLO and ttnn call the operators, for the message about an unknown op.
#include <array>
#include <sstream>
#include <tilelab/operators.hpp>

namespace tilelab {
namespace {

struct OtherNames {
  const char* name;
  /// The other names, separated by spaces. The operator's own name needs no entry, in any spelling. A name with its
  /// framework as a prefix wins over the bare name.
  const char* others;
};

constexpr auto other_names = std::to_array<OtherNames>({
    {"abs", "absolute fabs absf"},
    {"add", "addf addi"},
    {"attention", "scaled_dot_product_attention sdpa"},
    {"avg_pool", "avg_pool1d avg_pool2d avg_pool3d AveragePool reduce_window"},
    {"broadcast_to", "expand expand_as broadcast broadcast_in_dim"},
    {"cast", "to _to_copy astype convert typecast convert_element_type"},
    {"clip", "clamp hardtanh relu6"},
    {"concat", "cat concatenate"},
    {"conv", "conv1d conv2d convolution depthwise_conv2d"},
    {"cos", "cosine"},
    {"cumsum", "cumulative_sum"},
    {"div", "divide true_divide divf"},
    {"equal", "eq"},
    {"exp", "exponential"},
    {"expm1", "exponential_minus_one"},
    {"fillpad", "fill_implicit_tile_padding"},
    {"gather", "embedding index_select take"},
    {"gather_elements", "aten.gather torch.gather ttnn.gather take_along_axis take_along_dim"},
    {"greater", "gt"},
    {"greater_equal", "ge GreaterOrEqual"},
    {"layer_norm", "native_layer_norm LayerNormalization"},
    {"less", "lt"},
    {"less_equal", "le LessOrEqual"},
    {"log1p", "log_plus_one"},
    {"logical_and", "and"},
    {"logical_not", "not"},
    {"logical_or", "or"},
    {"matmul", "mm bmm addmm linear dot dot_general Gemm"},
    {"max_pool", "max_pool1d max_pool2d max_pool3d max_pool2d_with_indices reduce_window"},
    {"maximum", "max onnx.Max clamp_min"},
    {"minimum", "min onnx.Min clamp_max"},
    {"mul", "multiply mulf muli"},
    {"neg", "negative negate"},
    {"not_equal", "ne"},
    {"pad",
     "constant_pad_nd reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d "
     "replication_pad3d ZeroPad2d ConstantPad2d"},
    {"permute", "np.transpose numpy.transpose onnx.Transpose tosa.transpose stablehlo.transpose permute_dims moveaxis"},
    {"pow", "power square"},
    {"reciprocal", "recip"},
    {"reduce_max", "max amax"},
    {"reduce_mean", "mean average GlobalAveragePool"},
    {"reduce_min", "min amin"},
    {"reduce_sum", "sum"},
    {"reshape", "view _unsafe_view flatten ravel squeeze unsqueeze expand_dims"},
    {"rms_norm", "RMSNormalization"},
    {"round", "rint around round_nearest_even"},
    {"scatter", "index_copy index_add index_put"},
    {"sigmoid", "logistic expit"},
    {"sign", "sgn"},
    {"silu", "swish"},
    {"sin", "sine"},
    {"slice", "aten.select torch.select narrow split chunk flip reverse strided_slice"},
    {"sub", "subtract rsub subf subi"},
    {"to_layout", "tilize untilize"},
    {"transpose", "swapaxes t"},
    {"update_slice", "slice_scatter select_scatter dynamic_update_slice insert_slice update_cache"},
    {"where", "select masked_fill"},
});

}  // namespace

void register_other_names(Registry& registry) {
  for (const OtherNames& row : other_names) {
    std::istringstream others(row.others);
    for (std::string other; others >> other;) registry.add_other_name(row.name, other);
  }
}

}  // namespace tilelab
