// Reads and checks how a window slides, and finds the result's extents.
#include "windows/sliding.hpp"

#include <fmt/core.h>

#include <string>

#include "pad/constant_fill.hpp"

namespace tilelab {
namespace {

/// With entries up to this limit, no index overflows 64 bits.
constexpr int64_t largest_window_entry = INT32_MAX;

void check_entries(std::string_view key, const std::vector<int64_t>& entries, int64_t least) {
  for (const int64_t entry : entries) {
    if (entry < least || entry > largest_window_entry)
      throw Error(std::string(key), fmt::format("has the entry {}. Each must be from {} to 2^31 - 1.", entry, least));
  }
}

}  // namespace

std::vector<int64_t> read_steps(const Call& call, const std::string& key, const std::vector<int64_t>& usual,
                                int64_t least) {
  std::vector<int64_t> steps = call.has(key) ? call.integers(key) : usual;
  if (steps.size() != usual.size()) {
    throw Error(
        key, fmt::format("has {} entries, but the window has {} axes. Give one for each.", steps.size(), usual.size()));
  }
  check_entries(key, steps, least);
  return steps;
}

std::vector<int64_t> read_window_pads(const Call& call, std::size_t axes) {
  if (!call.has("pads") || call.integers("pads").empty()) return std::vector<int64_t>(2 * axes);
  std::vector<int64_t> pads = call.integers("pads");
  if (pads.size() != 2 * axes || (axes > 1 && !call.paired("pads"))) {
    throw Error("pads", fmt::format("needs a pair [before, after] for each of the window's {} axes, such as "
                                    "[[1, 1], [0, 1]] for two.",
                                    axes));
  }
  check_entries("pads", pads, 0);
  return pads;
}

Shape Sliding::result_shape() const {
  Shape shape;
  for (const Slide& slide : axes) shape.push_back(slide.places);
  return shape;
}

Access Sliding::access() const {
  Access map{.one_box = true};
  for (const Slide& slide : axes) {
    map.push_back(
        {.follows = map.rank(), .shift = -slide.before, .scale = slide.stride, .overlap = slide.span() - slide.stride});
  }
  return map;
}

Box Sliding::reach(const Box& tile) const {
  Box box = tile;
  for (int axis = 0; axis < tile.rank(); ++axis) {
    const Slide& slide = axes[axis];
    box = box.with(axis, slide.start(tile.origin[axis]), slide.start(tile.end(axis) - 1) + slide.span());
  }
  return box;
}

View Sliding::load(Tile& tile, DType dtype, Bits pad) const {
  const Box whole = reach(tile.box());
  const Box source = tile.box_of(0);
  const View loaded = source.empty() ? View() : tile.load(0, source);
  if (source.shape == whole.shape) return loaded;
  const View padded = tile.allocate(whole.shape, dtype);
  ConstantFill{source, dtype, pad, Opcode::PAD}.emit(tile, padded, whole, loaded);
  return padded;
}

std::vector<AttributeSchema> sliding_schemas(std::string_view usual_strides) {
  using enum AttributeType;
  return {{.name = "strides",
           .type = integers,
           .summary = fmt::format("How far the window moves on each axis. {} by default.", usual_strides)},
          {.name = "pads", .type = integers_or_pairs, .summary = "A pair [before, after] for each of its axes."},
          {.name = "dilations", .type = integers, .summary = "How far apart its elements lie. 1 by default."}};
}

Sliding read_sliding(const Call& call, const Shape& input, const std::vector<int64_t>& window,
                     std::string_view window_key, const std::vector<int64_t>& usual_strides, bool ceil_mode) {
  if (window.empty() || std::ssize(window) > input.rank()) {
    throw Error(std::string(window_key),
                fmt::format("the window has {} axes, and the input {}. Give it one for each trailing axis that it "
                            "slides over.",
                            window.size(), input.rank()));
  }
  check_entries(window_key, window, 1);
  const std::vector<int64_t> strides = read_steps(call, "strides", usual_strides);
  const std::vector<int64_t> dilations = read_steps(call, "dilations", std::vector<int64_t>(window.size(), 1));
  const std::vector<int64_t> pads = read_window_pads(call, window.size());

  Sliding sliding;
  for (const int64_t length : input) sliding.axes.push_back({.length = length});
  for (std::size_t entry = 0; entry < window.size(); ++entry) {
    const std::size_t axis = sliding.axes.size() - window.size() + entry;
    Slide& slide = sliding.axes[axis];
    slide = {slide.length, window[entry], strides[entry], dilations[entry], pads[2 * entry], pads[2 * entry + 1]};
    const int64_t padded = checked_add(slide.length, slide.before + slide.after);
    const int64_t room = padded - slide.span() + (ceil_mode ? slide.stride - 1 : 0);
    if (room < 0 || slide.length == 0) {
      throw Error(std::string(window_key),
                  fmt::format("the window spans {} elements of axis {}, which has {}, and {} with its pads. Use a "
                              "smaller window, or a larger input.",
                              slide.span(), axis, slide.length, padded));
    }
    slide.places = room / slide.stride + 1;
    if (ceil_mode && slide.start(slide.places - 1) >= slide.length) --slide.places;
    // A stride or dilation that is never used must not become a view's stride in the UB.
    if (slide.places == 1) slide.stride = 1;
    if (slide.taps == 1) slide.dilation = 1;
  }
  return sliding;
}

}  // namespace tilelab
