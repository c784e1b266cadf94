// The `resize` operator. The vector unit computes each element's coordinate in the input, and a gather reads it there.
#include <cmath>
#include <numeric>
#include <tilelab/elementwise.hpp>
#include <tilelab/indexing.hpp>
#include <tilelab/operators.hpp>
#include <tilelab/pad.hpp>
#include <tilelab/rearrange.hpp>

#include "common.hpp"

namespace tilelab {
namespace {

enum class Coordinates : std::uint8_t { half_pixel, asymmetric, align_corners, pytorch_half_pixel };
enum class NearestRule : std::uint8_t { half_down, half_up, down, up };

/// Element i of the result lies at (first + i × step) / divisor. A single division keeps whole coordinates exact.
struct Resampling {
  int axis = 0;
  int64_t from = 0;
  int64_t to = 0;
  double first = 0;
  double step = 0;
  double divisor = 1;
  /// Whether `step` and `divisor` are whole numbers, as they are when the call has no `scale`.
  bool is_rational = true;
  bool is_linear = false;
  bool rounds_up = false;

  bool only_repeats() const {
    if (to % from != 0 || (is_linear && to != from)) return false;
    for (int64_t index = 0; index < to; ++index) {
      const double place = (first + static_cast<double>(index) * step) / divisor;
      const double taken = is_linear ? place : rounds_up ? std::ceil(place) : std::floor(place);
      const int64_t repeated = index / (to / from);
      if (std::clamp(taken, 0.0, static_cast<double>(from - 1)) != static_cast<double>(repeated)) return false;
    }
    return true;
  }
};

Resampling read_resampling(const Call& call) {
  constexpr int64_t longest = 1 << 20;  // so that fp32 counts half elements exactly
  const int axis = call.axis("axis");
  Resampling read{axis, call.input().shape()[axis], call.integer("length")};
  if (std::min(read.from, read.to) < 1 || std::max(read.from, read.to) > longest)
    throw Error("length", fmt::format("can't resize {} elements to {}. Use 1 to 1,048,576.", read.from, read.to));
  const int64_t common = std::gcd(read.from, read.to);
  const bool has_scale = call.has("scale");
  read.is_rational = !has_scale;
  const Shape ratio = {read.from / common, read.to / common};
  read.step = has_scale ? 1 : static_cast<double>(ratio[0]);
  read.divisor = has_scale ? to_number(call.element("scale", DType::fp32), DType::fp32) : static_cast<double>(ratio[1]);
  if (!(read.divisor > 0 && std::isfinite(read.divisor))) throw Error("scale", "must be a finite number above 0.");
  const auto coordinates = call.choice<Coordinates>("coordinates");
  if (coordinates == Coordinates::align_corners) {
    // Given a scale, ONNX aligns the corners with the scaled length before that length is rounded down.
    const double length = has_scale ? read.divisor * static_cast<double>(read.from) : static_cast<double>(read.to);
    read.step = static_cast<double>(read.from - 1);
    read.divisor = std::max(length - 1, 1.0);
  } else if (coordinates == Coordinates::half_pixel || (coordinates != Coordinates::asymmetric && read.to > 1)) {
    read.first = (read.step - read.divisor) / 2;
  }
  read.is_linear = call.choice_name("mode") == "linear";
  if (read.is_linear) return read;
  const auto rule = call.choice<NearestRule>("rounding");
  read.rounds_up = rule == NearestRule::half_down || rule == NearestRule::up;
  if (rule == NearestRule::half_down || rule == NearestRule::half_up)
    read.first += read.divisor / (read.rounds_up ? -2 : 2);
  return read;
}

Value repeated_elements(const Value& input, const Resampling& read) {
  const Shape shape = input.type().shape();
  const int64_t inner = volume(Shape(std::span(shape.begin() + read.axis + 1, shape.end())));
  const int64_t outer = volume(Shape(std::span(shape.begin(), read.axis + 1)));
  const Value once = reshape(input, {outer, 1, inner}).named("once");
  return reshape(broadcast_to(once, {outer, read.to / read.from, inner}).named("repeated"),
                 shape.with(read.axis, read.to));
}

/// 1, 2, 3 and so on. A graph has no constants, so the numbers are the cumsum of an empty slice padded with ones.
Value counting(const Value& input, int64_t length) {
  const Dims zeros = Dims::filled(input.type().rank(), 0);
  const Value nothing = reshape(slice(input, zeros, zeros).named("empty"), {0}).named("nothing");
  return cumsum(cast(pad(nothing, {0, length}, {.value = 1}).named("ones"), DType::fp32).named("steps")).named("count");
}

/// Each element's coordinate in the input, as a whole number and a remainder to add to it.
std::pair<ValueOrNumber, Value> places_of(const Value& count, const Resampling& read) {
  const double before_first = read.first - read.step;
  const Value place = (count * read.step + before_first) / read.divisor;
  if (!read.is_rational || read.step * static_cast<double>(read.to) < 0x1p22) return {0, place};
  // fp32 has rounded the numerator. The remainder is small, so it is exact in int32, even where the products wrap.
  const auto doubled = [](double number) { return static_cast<int64_t>(2 * number); };
  const Value near = floor(place);
  const Value remainder = cast(count, DType::int32) * doubled(read.step) + doubled(before_first) -
                          cast(near, DType::int32) * doubled(read.divisor);
  return {near, cast(remainder, DType::fp32) / (2 * read.divisor)};
}

Value resampled(const Value& input, const Resampling& read) {
  const auto [near, rest] = places_of(counting(input, read.to), read);
  const auto inside = [&](const Value& places) { return clip(places, 0, read.from - 1); };
  const auto taken = [&](const Value& whole) { return gather(input, cast(inside(whole), DType::int32), read.axis); };
  const Value rounded = read.rounds_up ? ceil(rest) : floor(rest);
  const Value whole = rounded + near;
  if (!read.is_linear) return taken(whole);
  const Value weight = reshape(rest - rounded, Shape::filled(input.type().rank() - read.axis, 1).with(0, read.to));
  const Value blend =
      cast(taken(whole), DType::fp32) * (weight * -1 + 1) + cast(taken(whole + 1), DType::fp32) * weight;
  return cast(blend, input.type().dtype());
}

Operation bind_resize(const Call& call) {
  const Resampling read = read_resampling(call);
  if (read.is_linear) require_float(call, "a linear resize");
  return {.result = call.input().result(call.input().shape().with(read.axis, read.to)),
          .decomposition = [=](std::span<const Value> inputs) {
            return read.only_repeats() ? repeated_elements(inputs[0], read) : resampled(inputs[0], read);
          }};
}

}  // namespace

void register_resize(Registry& registry) {
  using enum AttributeType;
  registry.add({.name = "resize",
                .summary = "Gives one axis another length, as ONNX's Resize does.",
                .attributes = {{.name = "axis", .type = integer, .summary = "The axis to resize.", .required = true},
                               {.name = "length", .type = integer, .summary = "Its new length.", .required = true},
                               {.name = "mode",
                                .type = choice,
                                .summary = "Whether to take the nearest element, or to blend two.",
                                .fallback = "nearest",
                                .choices = {"nearest", "linear"}},
                               {.name = "coordinates",
                                .type = choice,
                                .summary = "Where an element lies in the input.",
                                .fallback = "half_pixel",
                                .choices = {"half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"}},
                               {.name = "rounding",
                                .type = choice,
                                .summary = "Which element is the nearest.",
                                .fallback = "round_prefer_floor",
                                .choices = {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}},
                               {.name = "scale", .type = number, .summary = "The new length over the old by default."}},
                .bind = bind_resize});
}

Value resize(const Value& input, int axis, int64_t length, Attributes attributes) {
  attributes.insert({{"axis", int64_t{axis}}, {"length", length}});
  return call(builtin_operators().find("resize"), {input}, std::move(attributes));
}

}  // namespace tilelab
