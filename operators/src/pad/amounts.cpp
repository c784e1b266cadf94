// Reads a pad's amounts in each convention.
#include <fmt/core.h>

#include "pad/padding.hpp"

namespace tilelab {
namespace {

using Amounts = std::vector<int64_t>;

void read_interior(const Call& call, Padding& padding) {
  const Shape& input = call.input().shape();
  padding.spread = input;
  padding.spacing = Dims::filled(input.rank(), 1);
  const Amounts gaps = call.has("interior") ? call.integers("interior") : Amounts();
  if (std::ssize(gaps) > input.rank())
    throw Error("interior", fmt::format("has {} entries, but {} has {} axes. Give at most that many.", gaps.size(),
                                        to_string(call.input()), input.rank()));
  int axis = input.rank() - static_cast<int>(gaps.size());
  for (const int64_t gap : gaps) {
    if (gap < 0 || gap > INT32_MAX)
      throw Error("interior",
                  fmt::format("axis {} can't have {} elements between neighbours. Use 0 to 2^31 - 1.", axis, gap));
    if (gap > 0 && padding.mode != PadMode::constant)
      throw Error("interior", fmt::format("needs the mode constant, not {}. Use two pads.", call.choice_name("mode")));
    if (input[axis] > 1) {
      padding.spacing[axis] = gap + 1;
      padding.spread[axis] = checked_add(checked_multiply(input[axis] - 1, gap + 1), 1);
    }
    ++axis;
  }
}

void check_value_tensor(const Call& call, const Padding& padding) {
  const TensorType& value = call.input(1);
  if (value.dtype() != call.input().dtype() || volume(value.shape()) != 1)
    throw Error("in[1]", fmt::format("is {}, but the value must be one element of {}.", to_string(value),
                                     to_string(call.input().dtype())));
  if (padding.value != 0)
    throw Error("value", "stands beside a second input, which is the value too. Give one of the two.");
}

void read_to_shape(const Call& call, Padding& padding) {
  const Shape& input = padding.spread;
  const Amounts target = call.integers("to_shape");
  if (std::ssize(target) > input.rank()) {
    throw Error("to_shape", fmt::format("has {} axes, but {} has {}. Give at most that many.", target.size(),
                                        to_string(call.input()), input.rank()));
  }
  int axis = input.rank() - static_cast<int>(target.size());
  for (const int64_t extent : target) {
    if (extent < 0) throw Error("to_shape", fmt::format("axis {} can't be {} long. Use 0 or more.", axis, extent));
    padding.after[axis] = extent - input[axis];
    ++axis;
  }
}

void read_onnx(const Call& call, const Amounts& pads, Padding& padding) {
  const Dims axes = call.axes("axes");
  if (std::ssize(pads) != 2 * axes.rank()) {
    throw Error("pads",
                fmt::format("has {} amounts, but onnx takes {} for the axes {}: every before, then every after.",
                            pads.size(), 2 * axes.rank(), to_string(axes)));
  }
  for (int entry = 0; entry < axes.rank(); ++entry) {
    padding.before[static_cast<int>(axes[entry])] = pads[entry];
    padding.after[static_cast<int>(axes[entry])] = pads[entry + axes.rank()];
  }
}

void read_pairs(const Call& call, const Amounts& pads, bool last_axis_first, Padding& padding) {
  const int rank = call.input().rank();
  if (pads.size() % 2 != 0) {
    throw Error("pads",
                fmt::format("has {} amounts, but they come in (before, after) pairs. Add or drop one.", pads.size()));
  }
  if (std::ssize(pads) > 2 * rank) {
    throw Error("pads", fmt::format("has amounts for {0} axes, but {1} has {2}. Give at most {2} pairs.",
                                    pads.size() / 2, to_string(call.input()), rank));
  }
  const auto pairs = static_cast<int>(pads.size() / 2);
  for (int pair = 0; pair < pairs; ++pair) {
    const int axis = last_axis_first ? rank - 1 - pair : rank - pairs + pair;
    padding.before[axis] = pads[2 * pair];
    padding.after[axis] = pads[2 * pair + 1];
  }
}

void refuse_tosa_negatives(const Padding& padding) {
  for (int axis = 0; axis < padding.before.rank(); ++axis) {
    for (const int64_t amount : {padding.before[axis], padding.after[axis]}) {
      if (amount == -1) {
        throw Error(
            "pads",
            fmt::format("in tosa, -1 on axis {} means unknown, not a crop. Put a symbol there, and give it a value.",
                        axis));
      }
      if (amount < 0) {
        throw Error("pads",
                    fmt::format("tosa can't crop, but axis {} has {}. To crop, use the torch or onnx convention.", axis,
                                amount));
      }
    }
  }
}

void read_pads(const Call& call, PadConvention convention, Padding& padding) {
  const Amounts pads = call.integers("pads");
  const bool flat = !call.paired("pads");
  const int rank = call.input().rank();
  if (flat && convention == PadConvention::onnx) return read_onnx(call, pads, padding);
  if (flat && convention == PadConvention::pairs && !pads.empty()) {
    throw Error("pads", "is a flat list, but the convention is pairs. Write it as [[before, after], ...].");
  }
  if (flat && convention == PadConvention::tosa && std::ssize(pads) != 2 * rank) {
    throw Error("pads", fmt::format("has {} amounts, but tosa takes {}: (before, after) for every axis.", pads.size(),
                                    2 * rank));
  }
  read_pairs(call, pads, flat && convention == PadConvention::torch, padding);
  if (convention == PadConvention::tosa) refuse_tosa_negatives(padding);
}

void check_axis(const Call& call, const Padding& padding, int axis) {
  constexpr int64_t most = int64_t{1} << 48;
  const std::string key = call.has("pads") ? "pads" : "to_shape";
  const int64_t size = padding.spread[axis];
  const int64_t before = padding.before[axis];
  const int64_t after = padding.after[axis];
  if (std::max(before, after) > most || std::min(before, after) < -most) {
    throw Error(key,
                fmt::format("({}, {}) on axis {} is too large. The limit is 2^48 either way.", before, after, axis));
  }
  if (checked_add(size, before + after) < 0) {
    throw Error(key, fmt::format("axis {} has {} elements, but ({}, {}) crops {}. Crop at most {}.", axis, size, before,
                                 after, -(before + after), size));
  }
  const int64_t readable =
      padding.crops_first ? size + std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0) : size;
  if (padding.mode != PadMode::constant && readable <= 0 && size + before + after > 0) {
    throw Error(key, fmt::format("axis {} is empty{}, so {} has nothing to repeat. Only constant can extend it.", axis,
                                 size > 0 ? " after its crop" : "", call.choice_name("mode")));
  }
}

}  // namespace

Padding read_padding(const Call& call) {
  const int rank = call.input().rank();
  const auto convention = call.choice<PadConvention>("convention");
  Padding padding{Dims::filled(rank, 0), Dims::filled(rank, 0), call.choice<PadMode>("mode")};
  padding.crops_first = convention == PadConvention::onnx || padding.mode == PadMode::circular;
  padding.value = call.element("value", call.input().dtype());
  read_interior(call, padding);
  if (call.inputs().size() > 1) check_value_tensor(call, padding);

  if (call.has("pads") == call.has("to_shape")) throw Error("", "pad needs exactly one of `pads` and `to_shape`.");
  if (call.has("axes") && !(convention == PadConvention::onnx && call.has("pads") && !call.paired("pads"))) {
    throw Error("axes", R"(goes only with a flat list of `pads` and "convention": "onnx".)");
  }
  if (call.has("pads")) {
    read_pads(call, convention, padding);
  } else {
    read_to_shape(call, padding);
  }
  for (int axis = 0; axis < rank; ++axis) check_axis(call, padding, axis);
  return padding;
}

}  // namespace tilelab
