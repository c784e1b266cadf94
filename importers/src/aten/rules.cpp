// The table of ATen ops, and how each becomes tilelab's.
#include "aten/rules.hpp"

#include <fmt/core.h>

#include "aten/case_builder.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal::aten {
namespace {

using Build = std::function<void(CaseBuilder&)>;

Json list_of(const Json& value) { return value.is_array() ? value : Json::array({value}); }

/// A negative `dim` counts from the end.
int64_t axis_of(CaseBuilder& call, std::size_t rank, std::optional<int64_t> fallback = {}) {
  const int64_t dim = call.integer("dim", fallback);
  const auto axes = static_cast<int64_t>(rank);
  if (dim < -axes || dim >= axes)
    throw Error("", fmt::format("dim is {}, but there are {}", dim, counted(axes, "dim")));
  return dim < 0 ? dim + axes : dim;
}

int64_t from_start(int64_t index, const Json& extent) {
  if (index >= 0) return index;
  if (!extent.is_number_integer()) throw Error("", "a negative index needs an axis of known length");
  return index + std::max<int64_t>(0, extent.get<int64_t>());
}

Json self(CaseBuilder& call) { return call.operand("self"); }
Json indices(CaseBuilder& call, const char* name = "index") { return call.operand(name, DType::int64); }
Json reshaped(CaseBuilder& call, const Json& input, const Json& shape) {
  return call.op("reshape", {input}, {{"shape", shape}});
}

/// `self`, cast to the argument `dtype` if there is one.
Json typed_self(CaseBuilder& call) {
  return call.has("dtype") ? call.op("cast", {self(call)}, {{"dtype", call.value("dtype")}}) : self(call);
}

Json scaled(CaseBuilder& call, const char* name) {
  const Json alpha = call.value_or("alpha", 1);
  Json operand = call.operand(name);
  if (alpha == 1) return operand;
  if (operand.is_number() && alpha.is_number()) return operand.get<double>() * alpha.get<double>();
  return call.op("mul", {operand, alpha});
}

/// An op without attributes, whose inputs are the arguments `names`.
Build plain(std::string_view op, const std::vector<std::string>& names, std::optional<DType> dtype = {}) {
  return [=](CaseBuilder& call) {
    Json::array_t in;
    for (const std::string& name : names) in.push_back(call.operand(name, dtype));
    call.op(op, in);
  };
}

Build padding(const char* mode) {
  return [=](CaseBuilder& call) { call.op("pad", {self(call)}, {{"pads", call.value("padding")}, {"mode", mode}}); };
}

Build reduction(const char* op) {
  return [=](CaseBuilder& call) {
    const Json axes = list_of(call.value_or("dim", Json::array()));
    call.op(op, {typed_self(call)},
            {{"axes", axes.empty() ? Json() : axes}, {"keepdims", call.value_or("keepdim", false)}});
  };
}

Build place_of(const char* op) {
  return [=](CaseBuilder& call) {
    const Json keepdims = call.value_or("keepdim", false);
    if (call.has("dim")) {
      call.op(op, {self(call)}, {{"axis", call.value("dim")}, {"keepdims", keepdims}});
      return;
    }
    const Json place = call.op(op, {reshaped(call, self(call), Json::array({-1}))});
    if (keepdims == true) reshaped(call, place, Json::array_t(call.shape("self").size(), 1));
  };
}

/// ATen's max and min each have three forms: of two tensors, of all elements, and along `dim` with the indices.
Build extreme(const char* of_two, const char* of_all, const char* place) {
  return [=](CaseBuilder& call) {
    if (call.has("other")) return plain(of_two, {"self", "other"})(call);
    reduction(of_all)(call);
    if (call.has("dim")) place_of(place)(call);
  };
}

/// One number stands for all `rank` axes.
Json pool_window(CaseBuilder& call, std::size_t rank) {
  const auto per_axis = [&](const Json& given) {
    const Json list = list_of(given);
    return list.size() == 1 ? Json(Json::array_t(rank, list.front())) : list;
  };
  const Json strides = per_axis(call.value_or("stride", Json::array()));
  Json pads = Json::array();
  for (const Json& amount : per_axis(call.value_or("padding", 0))) pads.push_back(Json::array({amount, amount}));
  return {{"window", per_axis(call.value("kernel_size"))},
          {"strides", strides.empty() ? Json() : strides},
          {"pads", pads},
          {"dilations", per_axis(call.value_or("dilation", 1))},
          {"ceil_mode", call.value_or("ceil_mode", false)}};
}

void build_avg_pool(CaseBuilder& call, std::size_t rank) {
  call.allow("divisor_override");
  Json attributes = pool_window(call, rank);
  attributes["count_pads"] = call.value_or("count_include_pad", true);
  call.op("avg_pool", {self(call)}, attributes);
}

/// `epsilon` is PyTorch's default, for a call that gives none.
Build norm(const char* op, double epsilon) {
  return [=](CaseBuilder& call) {
    call.ignore({"cudnn_enable"});
    Json axes = Json::array();
    for (auto axis = -std::ssize(list_of(call.value("normalized_shape"))); axis < 0; ++axis) axes.push_back(axis);
    Json::array_t in = {call.operand("input")};
    const bool has_weight = call.has("weight");
    if (has_weight) in.push_back(call.operand("weight"));
    if (has_weight && call.has("bias")) in.push_back(call.operand("bias"));
    const Json result = call.op(op, in, {{"axes", axes}, {"epsilon", call.value_or("eps", epsilon)}});
    if (!has_weight && call.has("bias")) call.op("add", {result, call.operand("bias")});
  };
}

void build_clamp(CaseBuilder& call) {
  if (!call.has("min") && !call.has("max")) throw Error("", R"(the op needs the argument "min" or "max")");
  const Json raised = call.has("min") ? call.op("maximum", {self(call), call.operand("min")}) : self(call);
  if (call.has("max")) call.op("minimum", {raised, call.operand("max")});
}

void build_expand(CaseBuilder& call) {
  call.ignore({"implicit"});
  const Json::array_t own = call.shape("self");
  Json shape = list_of(call.value("size"));
  for (std::size_t back = 1; back <= std::min(own.size(), shape.size()); ++back) {
    if (shape[shape.size() - back] == -1) shape[shape.size() - back] = own[own.size() - back];
  }
  call.op("broadcast_to", {self(call)}, {{"shape", shape}});
}

void build_squeeze(CaseBuilder& call) {
  const Json::array_t own = call.shape("self");
  const Json dims = list_of(call.value_or("dim", Json::array()));
  Json shape = Json::array();
  for (int64_t axis = 0; axis < std::ssize(own); ++axis) {
    const auto is_axis = [&](const Json& dim) { return dim == axis || dim == axis - std::ssize(own); };
    const bool is_chosen = !call.has("dim") || std::any_of(dims.begin(), dims.end(), is_axis);
    if (!is_chosen || own[axis] != 1) shape.push_back(own[axis]);
  }
  reshaped(call, self(call), shape);
}

void build_unsqueeze(CaseBuilder& call) {
  Json::array_t shape = call.shape("self");
  shape.insert(shape.begin() + axis_of(call, shape.size() + 1), 1);
  reshaped(call, self(call), shape);
}

Json sliced(CaseBuilder& call, const Json& axes, const Json& start, const Json& end, const Json& step) {
  const auto each = [&](const Json& entry) { return Json::array_t(list_of(axes).size(), entry); };
  return call.op("slice", {self(call)},
                 {{"axes", list_of(axes)}, {"starts", each(start)}, {"ends", each(end)}, {"steps", each(step)}});
}

void build_select(CaseBuilder& call) {
  Json::array_t shape = call.shape("self");
  const int64_t axis = axis_of(call, shape.size());
  const int64_t index = call.integer("index");
  shape.erase(shape.begin() + axis);
  reshaped(call, sliced(call, axis, index, index == -1 ? INT64_MAX : checked_add(index, 1), 1), shape);
}

void update(CaseBuilder& call, const Json& source, int64_t axis, int64_t start, const Json& step) {
  call.op("update_slice", {self(call), source},
          {{"axes", list_of(axis)}, {"starts", list_of(start)}, {"steps", list_of(step)}});
}

void build_slice_scatter(CaseBuilder& call) {
  call.ignore({"end"});  // the source's shape implies the end
  const Json::array_t shape = call.shape("self");
  const int64_t axis = axis_of(call, shape.size(), 0);
  const int64_t start = std::max<int64_t>(0, from_start(call.integer("start", 0), shape[axis]));
  update(call, call.operand("src"), axis, start, call.value_or("step", 1));
}

void build_select_scatter(CaseBuilder& call) {
  Json::array_t shape = call.shape("self");
  const int64_t axis = axis_of(call, shape.size());
  const int64_t start = from_start(call.integer("index"), shape[axis]);
  shape[axis] = 1;
  update(call, reshaped(call, call.operand("src"), shape), axis, start, 1);
}

Build scattering(const char* reduce) {
  return [=](CaseBuilder& call) {
    call.op("scatter", {self(call), indices(call), scaled(call, "source")},
            {{"axis", call.value("dim")}, {"reduce", reduce}});
  };
}

Build gathering(const char* op) {
  return [=](CaseBuilder& call) {
    call.ignore({"sparse_grad"});
    call.op(op, {self(call), indices(call)}, {{"axis", call.value("dim")}});
  };
}

/// Adds a rule under each of several names.
struct AddRule {
  std::vector<Rule>& rules;

  void operator()(std::string_view names, const Build& build, const char* first = "self") const {
    for (const std::string_view name : split(names, " ")) rules.push_back({std::string(name), build, first});
  }
};

void add_elementwise_rules(const AddRule& add) {
  for (const char* op : {"abs",        "ceil", "cos",   "erf",   "exp",     "expm1", "floor", "log", "log1p", "neg",
                         "reciprocal", "relu", "round", "rsqrt", "sigmoid", "sign",  "silu",  "sin", "sqrt",  "tanh"})
    add(op, plain(op, {"self"}));
  for (const char* op : {"mul", "div", "maximum", "minimum"}) add(op, plain(op, {"self", "other"}));
  for (const char* op : {"add", "sub"})
    add(op, [=](CaseBuilder& call) { call.op(op, {self(call), scaled(call, "other")}); });
  add("rsub", [](CaseBuilder& call) { call.op("sub", {call.operand("other"), scaled(call, "self")}); });
  add("pow", plain("pow", {"self", "exponent"}));
  add("eq", plain("equal", {"self", "other"}));
  add("ne not_equal", plain("not_equal", {"self", "other"}));
  add("lt less", plain("less", {"self", "other"}));
  add("le less_equal", plain("less_equal", {"self", "other"}));
  add("gt greater", plain("greater", {"self", "other"}));
  add("ge greater_equal", plain("greater_equal", {"self", "other"}));
  for (const char* op : {"logical_and", "logical_or"}) add(op, plain(op, {"self", "other"}, DType::boolean));
  add("logical_not", plain("logical_not", {"self"}, DType::boolean));
  add("clamp clip clamp_min clamp_max", build_clamp);
  add("hardtanh", [](CaseBuilder& call) {
    call.op("clip", {self(call)}, {{"min", call.value_or("min_val", -1)}, {"max", call.value_or("max_val", 1)}});
  });
  add("gelu", [](CaseBuilder& call) {
    call.op("gelu", {self(call)}, {{"approximate", call.value_or("approximate", "none")}});
  });
  add("softplus", [](CaseBuilder& call) {
    call.allow("beta", 1);
    call.allow("threshold", 20);
    call.op("softplus", {self(call)});
  });
  const Build where = [](CaseBuilder& call) {
    call.op("where", {call.operand("condition", DType::boolean), self(call), call.operand("other")});
  };
  add("where", where, "condition");
  add("masked_fill", [](CaseBuilder& call) {
    call.op("where", {call.operand("mask", DType::boolean), call.operand("value"), self(call)});
  });
  add("_to_copy to cast", [](CaseBuilder& call) {
    call.ignore({"layout", "device", "pin_memory", "non_blocking", "copy", "memory_format"});
    call.op("cast", {self(call)}, {{"dtype", call.value("dtype")}});
  });
}

void add_layout_rules(const AddRule& add) {
  add("constant_pad_nd pad", [](CaseBuilder& call) {
    call.op("pad", {self(call)},
            {{"pads", call.value("pad")},
             {"mode", call.value_or("mode", nullptr)},
             {"value", call.value_or("value", nullptr)}});
  });
  add("reflection_pad1d reflection_pad2d reflection_pad3d", padding("reflect"));
  add("replication_pad1d replication_pad2d replication_pad3d", padding("replicate"));
  add("permute", [](CaseBuilder& call) { call.op("permute", {self(call)}, {{"axes", call.value("dims")}}); });
  add("transpose", [](CaseBuilder& call) {
    call.op("transpose", {self(call)}, {{"axes", Json::array({call.value("dim0"), call.value("dim1")})}});
  });
  add("t", [](CaseBuilder& call) {
    const Json::array_t shape = call.shape("self");
    shape.size() < 2 ? reshaped(call, self(call), shape) : call.op("permute", {self(call)}, {{"axes", {1, 0}}});
  });
  add("view _unsafe_view reshape",
      [](CaseBuilder& call) { reshaped(call, self(call), call.value(call.has("shape") ? "shape" : "size")); });
  add("squeeze", build_squeeze);
  add("unsqueeze", build_unsqueeze);
  add("expand broadcast_to", build_expand);
  add("slice", [](CaseBuilder& call) {
    sliced(call, call.value_or("dim", 0), call.value_or("start", 0), call.value_or("end", INT64_MAX),
           call.value_or("step", 1));
  });
  add("select", build_select);
  add("flip", [](CaseBuilder& call) { sliced(call, call.value("dims"), -1, -INT64_MAX, -1); });
  const Build concat = [](CaseBuilder& call) {
    call.op("concat", call.operands("tensors"), {{"axis", call.value_or("dim", 0)}});
  };
  add("cat concat", concat, "tensors");
}

void add_reduction_rules(const AddRule& add) {
  add("sum reduce_sum", reduction("reduce_sum"));
  add("mean reduce_mean", reduction("reduce_mean"));
  add("amax reduce_max", reduction("reduce_max"));
  add("amin reduce_min", reduction("reduce_min"));
  add("max", extreme("maximum", "reduce_max", "argmax"));
  add("min", extreme("minimum", "reduce_min", "argmin"));
  for (const char* op : {"argmax", "argmin"}) add(op, place_of(op));
  add("cumsum", [](CaseBuilder& call) { call.op("cumsum", {typed_self(call)}, {{"axis", call.value("dim")}}); });
  add("softmax", [](CaseBuilder& call) {
    call.allow("half_to_float", false);
    call.op("softmax", {typed_self(call)}, {{"axis", call.value("dim")}});
  });
  add("native_layer_norm layer_norm", norm("layer_norm", 1e-5), "input");
  add("rms_norm", norm("rms_norm", 0x1p-23), "input");
  for (const std::size_t rank : {1U, 2U, 3U}) {
    add(fmt::format("max_pool{0}d max_pool{0}d_with_indices", rank),
        [=](CaseBuilder& call) { call.op("max_pool", {self(call)}, pool_window(call, rank)); });
    add(fmt::format("avg_pool{}d", rank), [=](CaseBuilder& call) { build_avg_pool(call, rank); });
  }
}

void add_indexing_rules(const AddRule& add) {
  const Build embedding = [](CaseBuilder& call) {
    call.ignore({"padding_idx", "scale_grad_by_freq", "sparse"});
    call.op("gather", {call.operand("weight"), indices(call, "indices")});
  };
  add("embedding", embedding, "weight");
  add("index_select", gathering("gather"));
  add("gather gather_elements", gathering("gather_elements"));
  add("index_copy", scattering("none"));
  add("index_add", scattering("add"));
  add("slice_scatter update_slice", build_slice_scatter);
  add("select_scatter", build_select_scatter);
}

std::vector<Rule> all_rules() {
  std::vector<Rule> rules;
  for (const auto add_some : {add_elementwise_rules, add_layout_rules, add_reduction_rules, add_indexing_rules})
    add_some({rules});
  return rules;
}

/// A leading underscore marks a private op, and a trailing underscore an in-place op.
std::string_view without_marks(std::string_view name) {
  while (name.starts_with('_')) name.remove_prefix(1);
  while (name.ends_with('_')) name.remove_suffix(1);
  return name;
}

}  // namespace

const Rule& find_rule(std::string_view name) {
  static const std::vector<Rule> rules = all_rules();
  const std::string lowered = lower_case(trimmed(name));
  std::string_view wanted = lowered;
  for (const std::string_view prefix : {"torch.", "ops.", "aten.", "aten::", "op_"}) {
    if (wanted.starts_with(prefix)) wanted.remove_prefix(prefix.size());
  }
  wanted = wanted.substr(0, wanted.find('.'));
  std::vector<std::string> known;
  for (const Rule& rule : rules) {
    if (without_marks(rule.name) == without_marks(wanted)) return rule;
    known.push_back(rule.name);
  }
  throw Error(option_name("ops"), unknown("ATen op", wanted, known));
}

}  // namespace tilelab::internal::aten
