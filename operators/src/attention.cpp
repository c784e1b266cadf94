// The `attention` operator: its checks, and the views that group its heads. Its tiles are in products/.
#include <cmath>
#include <tilelab/operators.hpp>
#include <tilelab/products.hpp>

#include "common.hpp"
#include "products/summing.hpp"
#include "products/tiled_attention.hpp"

namespace tilelab {
namespace {

void check_attention(const Call& call) {
  require_float(call, "attention");
  const Shape& q = call.input(0).shape();
  const Shape& k = call.input(1).shape();
  const Shape& v = call.input(2).shape();
  if (q.rank() != 4 || k.rank() != 4 || v.rank() != 4 || k[0] != q[0] || k[3] != q[3] || v.with(3, k[3]) != k ||
      q[3] == 0) {
    throw Error("in",
                fmt::format("attention takes q [B, H, S, D], k [B, G, T, D] and v [B, G, T, E], with D of 1 or more, "
                            "not {}, {} and {}.",
                            to_string(q), to_string(k), to_string(v)));
  }
  if (k[1] == 0 || q[1] % k[1] != 0)
    throw Error("in", fmt::format("q has {} heads, and k and v have {}. Give them a divisor of q's.", q[1], k[1]));
  for (const int input : {1, 2}) {
    if (call.input(input).dtype() == call.input().dtype()) continue;
    throw Error(fmt::format("in[{}]", input),
                fmt::format("is {}, but q is {}. Cast it first.", to_string(call.input(input).dtype()),
                            to_string(call.input().dtype())));
  }
  if (call.inputs().size() <= mask_input) return;
  const TensorType& mask = call.input(mask_input);
  if (!broadcasts_to(mask.shape(), q.with(3, k[2])) || !(is_float(mask.dtype()) || mask.dtype() == DType::boolean)) {
    throw Error("in[3]", fmt::format("the mask is {}. Give it bools or floats, in a shape that broadcasts to {}.",
                                     to_string(mask), to_string(q.with(3, k[2]))));
  }
}

Value grouped_attention(Attention attention, std::span<const Value> given) {
  const Shape q = given[0].type().shape();
  const int64_t groups = given[1].type().shape()[1];
  Shape mask = Shape::filled(4, 1);
  const Shape given_mask = given.size() > mask_input ? given[mask_input].type().shape() : Shape();
  for (int axis = 0; axis < given_mask.rank(); ++axis) mask[axis + 4 - given_mask.rank()] = given_mask[axis];
  // Heads that share their keys become rows of one matrix, if all are masked alike. A single token's queries then fill
  // more of a fractal.
  const int64_t merged = !attention.causal && mask[1] * mask[2] == 1 ? q[1] / groups : 1;
  attention.queries = {q[0], groups, q[1] / groups / merged, merged * q[2], q[3]};
  std::vector<Value> inputs = {in_shape(in_rows(given[0], "q"), attention.queries, "q"), in_rows(given[1], "k"),
                               in_rows(given[2], "v")};
  if (given.size() > mask_input) {
    const int64_t mask_groups = mask[1] == 1 ? 1 : groups;
    inputs.push_back(in_shape(in_rows(given[mask_input], "mask"),
                              {mask[0], mask_groups, mask[1] / mask_groups, mask[2], mask[3]}, "mask"));
    attention.mask = inputs.back().type();
  }
  const Value heads = call_part("attention", tiled_attention(attention), inputs);
  return in_layout(in_shape(heads, q.with(3, attention.value_size), "heads"), given[0].type().layout());
}

Operation bind_attention(const Call& call) {
  check_attention(call);
  const Shape& q = call.input().shape();
  const Shape& v = call.input(2).shape();
  const double scale = call.has("scale") ? to_number(call.element("scale", DType::fp32), DType::fp32)
                                         : 1 / std::sqrt(static_cast<double>(q[3]));
  if (!std::isfinite(scale))
    throw Error("scale", "must be a finite number. Leave it out for 1 over the square root of D.");
  const Attention attention{{}, v[2], v[3], call.input().dtype(), scale, call.boolean("causal")};
  return {.result = call.input().result(q.with(3, v[3])),
          .decomposition = [=](std::span<const Value> inputs) { return grouped_attention(attention, inputs); }};
}

}  // namespace

void register_attention(Registry& registry) {
  using enum AttributeType;
  registry.add(
      {.name = "attention",
       .summary = "softmax(q k' * scale) v, for q [B, H, S, D]; perhaps under a mask, which is bool or is added.",
       .inputs = 3,
       .attributes = {{.name = "causal", .type = boolean, .summary = "Query i sees keys 0 to i.", .fallback = false},
                      {.name = "scale", .type = number, .summary = "1 over the square root of D by default."}},
       .bind = bind_attention,
       .most_inputs = 4,
       .kind = Operator::Kind::product});
}

Value attention(const Value& q, const Value& k, const Value& v, const AttentionOptions& options) {
  std::vector<Value> inputs = {q, k, v};
  if (options.mask) inputs.push_back(*options.mask);
  Attributes attributes = {{"causal", options.causal}};
  if (options.scale) attributes.emplace("scale", Scalar(*options.scale));
  return call(builtin_operators().find("attention"), inputs, std::move(attributes));
}

}  // namespace tilelab
