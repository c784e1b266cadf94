// One tile of a pad that reflects, replicates or wraps its input.
#include "pad/padding.hpp"

namespace tilelab {
namespace {

/// Consecutive elements of a tile that read the input forwards, backwards or in one place.
struct Stretch {
  int64_t at = 0;
  int64_t length = 0;
  int64_t source = 0;
  int step = 1;

  int64_t lowest() const { return std::min(source, source + (length - 1) * step); }
  int64_t highest() const { return std::max(source, source + (length - 1) * step); }
};

/// How a tile reads one axis. Its stretches cover at most one period of the pattern; the rest repeats them.
struct AxisReading {
  /// Each `source` is an index into what was loaded.
  std::array<Stretch, 3> stretches;
  int stretch_count = 0;
  int64_t covered = 0;
  /// The ranges to load. Each `at` is where a range lands in the loaded buffer. Only a circular pad needs two ranges.
  std::array<Stretch, 2> loads;
  int load_count = 1;
  int64_t loaded = 0;
};

class AxisPattern {
 public:
  AxisPattern() = default;
  AxisPattern(int64_t size, const Padding& padding, int axis)
      : mode_(padding.mode), before_(padding.before[axis]), size_(size) {
    if (padding.crops_first) {
      first_ = std::max<int64_t>(-before_, 0);
      size_ += std::min<int64_t>(padding.after[axis], 0) - first_;
    }
    if (size_ == 1) mode_ = PadMode::replicate;
  }

  /// Each stretch of a margin is a stepped range. A margin with very many stretches is one irregular range instead.
  Cuts cuts(int64_t extent) const {
    constexpr int64_t most_stretches = 64;
    Cuts cuts;
    for (const auto& [from, to] :
         {Cuts::Range{0, std::min(body().from, extent)}, {std::max<int64_t>(0, body().to), extent}}) {
      if (mode_ != PadMode::replicate && (to - from) / most_stretches > size_) {
        cuts.irregular.push_back({from, to});
        continue;
      }
      for (int64_t at = from; at < to; at = cuts.stepped.back().to) {
        const Stretch stretch = stretch_from(at - body().from);
        cuts.stepped.push_back({at, at + std::min(stretch.length, to - at), stretch.step});
      }
    }
    return cuts;
  }

  AxisReading read(int64_t origin, int64_t extent) const {
    AxisReading reading;
    const int64_t end = mode_ == PadMode::replicate ? extent : std::min(extent, period());
    while (reading.covered < end) {
      Stretch stretch = stretch_from(origin + reading.covered - body().from);
      stretch.at = reading.covered;
      stretch.length = std::min(stretch.length, end - reading.covered);
      reading.covered += stretch.length;
      reading.stretches[reading.stretch_count++] = stretch;
    }
    plan_loads(reading);
    return reading;
  }

 private:
  /// Where the readable part of the axis lies in the result.
  Cuts::Range body() const { return {before_ + first_, before_ + first_ + size_}; }

  int64_t period() const {
    if (mode_ == PadMode::circular) return size_;
    return mode_ == PadMode::reflect ? 2 * size_ - 2 : 2 * size_;
  }

  /// The longest stretch from `position`, which counts from the start of the body.
  Stretch stretch_from(int64_t position) const {
    if (mode_ == PadMode::replicate) {
      if (position < 0) return {0, -position, first_, 0};
      if (position >= size_) return {0, INT64_MAX, first_ + size_ - 1, 0};
      return {0, size_ - position, first_ + position, 1};
    }
    const int64_t phase = (position % period() + period()) % period();
    if (phase < size_) return {0, size_ - phase, first_ + phase, 1};
    const int64_t left = period() - phase;
    return {0, left, first_ + (mode_ == PadMode::reflect ? left : left - 1), -1};
  }

  /// Loads each element that the stretches read, once.
  void plan_loads(AxisReading& reading) const {
    const std::span stretches(reading.stretches.data(), reading.stretch_count);
    if (mode_ == PadMode::circular && stretches.size() == 2 && reading.covered < size_) {
      reading.loads = {stretches[0], stretches[1]};
      reading.load_count = 2;
      reading.loaded = reading.covered;
      reading.stretches[0] = {0, reading.covered, 0, 1};
      reading.stretch_count = 1;
      return;
    }
    const int64_t lowest = std::ranges::min(stretches, {}, &Stretch::lowest).lowest();
    reading.loaded = std::ranges::max(stretches, {}, &Stretch::highest).highest() - lowest + 1;
    reading.loads[0] = {0, reading.loaded, lowest, 1};
    for (Stretch& stretch : stretches) stretch.source -= lowest;
  }

  PadMode mode_ = PadMode::replicate;
  int64_t before_ = 0;
  int64_t first_ = 0;
  int64_t size_ = 0;
};

using Readings = std::array<AxisReading, max_rank>;

template <typename Member>
Shape per_axis(const Readings& readings, int rank, Member member) {
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(readings[axis].*member);
  return shape;
}

View load_sources(Tile& tile, const Readings& readings, DType dtype) {
  const int rank = tile.box().rank();
  const Shape counts = per_axis(readings, rank, &AxisReading::load_count);
  View loaded = volume(counts) > 1 ? tile.allocate(per_axis(readings, rank, &AxisReading::loaded), dtype) : View();
  for_each_index(counts, [&](const Dims& choice) {
    Box source = tile.box();
    Dims at = choice;
    for (int axis = 0; axis < rank; ++axis) {
      const Stretch& load = readings[axis].loads[choice[axis]];
      source = source.with(axis, load.source, load.source + load.length);
      at[axis] = load.at;
    }
    if (volume(counts) > 1) {
      tile.load_into(loaded.slice({at, source.shape}), 0, source);
    } else {
      loaded = tile.load(0, source);
    }
  });
  return loaded;
}

/// Doubles the filled corner along each axis in turn, so a pad far longer than its input takes few micro-ops.
void repeat_periods(Tile& tile, const View& result, const Shape& filled_shape) {
  View filled = result.slice(Box::whole(filled_shape));
  for (int axis = result.rank() - 1; axis >= 0; --axis) {
    while (filled.shape[axis] < result.shape[axis]) {
      const int64_t length = std::min(filled.shape[axis], result.shape[axis] - filled.shape[axis]);
      tile.copy(filled.slice(axis, filled.shape[axis], length), filled.slice(axis, 0, length));
      filled.shape[axis] += length;
    }
  }
}

View expand_pattern(Tile& tile, const std::array<AxisPattern, max_rank>& patterns, DType dtype) {
  const Box box = tile.box();
  Readings readings;
  for (int axis = 0; axis < box.rank(); ++axis) readings[axis] = patterns[axis].read(box.origin[axis], box.shape[axis]);
  const View loaded = load_sources(tile, readings, dtype);
  const View result = tile.allocate(box.shape, dtype);
  for_each_index(per_axis(readings, box.rank(), &AxisReading::stretch_count), [&](const Dims& choice) {
    View to = result;
    View from = loaded;
    for (int axis = 0; axis < box.rank(); ++axis) {
      const Stretch& stretch = readings[axis].stretches[choice[axis]];
      to = to.slice(axis, stretch.at, stretch.length);
      from = from.slice(axis, stretch.source, stretch.length);
      from.strides[axis] *= stretch.step;
    }
    tile.copy(to, from);
  });
  repeat_periods(tile, result, per_axis(readings, box.rank(), &AxisReading::covered));
  return result;
}

}  // namespace

void describe_pattern_fill(const TensorType& input, const Padding& padding, Operation& operation) {
  std::array<AxisPattern, max_rank> patterns;
  Access access{.one_box = padding.mode != PadMode::circular};
  for (int axis = 0; axis < input.rank(); ++axis) {
    patterns[axis] = AxisPattern(input.shape()[axis], padding, axis);
    access.push_back({.follows = axis, .shift = -padding.before[axis]});
    operation.cuts.push_back(patterns[axis].cuts(operation.result.shape()[axis]));
  }
  operation.access = {access};
  operation.expand = [patterns, dtype = input.dtype()](Tile& tile) { return expand_pattern(tile, patterns, dtype); };
}

}  // namespace tilelab
