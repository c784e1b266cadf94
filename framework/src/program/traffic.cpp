// The bytes that a kernel moves to and from each tensor, and how many of them the L2 serves.
#include "program/traffic.hpp"

#include <map>

#include "isa/operands.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

/// Past this many ranges, only the lowest and highest ends count. That bounds the host memory for any program.
constexpr int64_t most_ranges = 1024;

void cover(std::map<int64_t, int64_t>& ranges, int64_t from, int64_t to) {
  if (std::ssize(ranges) > most_ranges) {
    ranges.rbegin()->second = std::max(to, ranges.rbegin()->second);
    if (from < ranges.begin()->first) ranges.erase(std::next(ranges.emplace(from, to).first));
    return;
  }
  auto next = ranges.upper_bound(to);
  if (next != ranges.begin() && std::prev(next)->first <= from && std::prev(next)->second >= from) {
    std::prev(next)->second = std::max(to, std::prev(next)->second);
    return;
  }
  while (next != ranges.begin() && std::prev(next)->second >= from) {
    from = std::min(from, std::prev(next)->first);
    to = std::max(to, std::prev(next)->second);
    ranges.erase(std::prev(next));
  }
  ranges.emplace_hint(next, from, to);
}

class TrafficCounter {
 public:
  /// Counts micro-op `index` of `tiles`, which must be a transfer.
  void add(const TileClass& tiles, int index);
  std::vector<TensorTraffic> traffic() const;

 private:
  struct Touched {
    int64_t read = 0;
    int64_t written = 0;
    int element_size = 0;
    /// By axis, the ranges of indices that are read, as a map from start to end.
    std::vector<std::map<int64_t, int64_t>> covered;
  };

  std::map<int, Touched> tensors_;
};

void TrafficCounter::add(const TileClass& tiles, int index) {
  const MicroOp& op = tiles.code->ops[index];
  Touched& touched = tensors_[op.tensor];
  touched.element_size = size_of(global_dtype(op));
  int64_t& moved_bytes = op.opcode == Opcode::COPY_OUT ? touched.written : touched.read;
  moved_bytes = checked_add(moved_bytes, checked_multiply(moved_elements(op) * touched.element_size, tiles.count));
  if (op.opcode == Opcode::COPY_OUT) return;
  const Box last{moved(op.box.origin, tiles.code->offset_maps[index], tiles.reach), op.box.shape};
  touched.covered.resize(last.rank());
  for (int axis = 0; axis < last.rank(); ++axis) {
    const int64_t from = std::min(op.box.origin[axis], last.origin[axis]);
    const int64_t to = std::max(op.box.end(axis), last.end(axis));
    const AxisOffset& offset = tiles.code->offset_maps[index][axis];
    const int64_t pitch = std::abs(offset.of(tiles.step[offset.entry]));
    if (pitch <= last.shape[axis] || (to - from) / pitch >= most_ranges) {
      cover(touched.covered[axis], from, to);
    } else {
      for (int64_t at = from; at < to; at += pitch) cover(touched.covered[axis], at, at + last.shape[axis]);
    }
  }
}

std::vector<TensorTraffic> TrafficCounter::traffic() const {
  std::vector<TensorTraffic> traffic;
  for (const auto& [tensor, touched] : tensors_) {
    int64_t covered_bytes = touched.element_size;
    for (const auto& ranges : touched.covered) {
      int64_t indices = 0;
      for (const auto& [from, to] : ranges) indices += to - from;
      covered_bytes *= std::ssize(ranges) > most_ranges ? ranges.rbegin()->second - ranges.begin()->first : indices;
    }
    traffic.push_back({tensor, touched.read, touched.written, std::min(touched.read, covered_bytes)});
  }
  return traffic;
}

}  // namespace

std::vector<TensorTraffic> traffic_of(const KernelLoops& loops) {
  TrafficCounter counter;
  loops.for_each_class([&](const TileClass& tiles) {
    for (int op = tiles.first_op; op < tiles.end_op; ++op) {
      if (tiles.code->ops[op].tensor >= 0) counter.add(tiles, op);
    }
  });
  return counter.traffic();
}

double L2Hits::of(int tensor, Flow flow) const {
  const auto found = std::ranges::find(entries, tensor, &Entry::tensor);
  if (found == entries.end()) return 0;
  return flow == Flow::load ? found->read : found->write;
}

L2Hits overall_hits(const MachineModel& machine, std::span<const TensorTraffic> traffic, const L2Hits& residency,
                    Unit unit) {
  // The cores of a product walk an operand side by side, so only one of them misses the parts that the L2 has evicted.
  const int sharers = unit == Unit::vector ? 1 : machine.cores_of(unit);
  L2Hits hits;
  for (const TensorTraffic& each : traffic) {
    const double again = share(real(each.read - each.first_reads), real(each.read));
    const double kept = l2_survival(machine, real(each.first_reads));
    const double read =
        (1 - again) * residency.of(each.tensor, Flow::load) + again * (kept + (1 - kept) * (sharers - 1) / sharers);
    hits.entries.push_back({each.tensor, read, residency.of(each.tensor, Flow::store)});
  }
  return hits;
}

MemoryShare memory_share(const MachineModel& machine, int cores, std::span<const TensorTraffic> traffic,
                         const L2Hits& hits) {
  double read = 0;
  double written = 0;
  for (const TensorTraffic& each : traffic) {
    read += real(each.read) * (1 - hits.of(each.tensor, Flow::load));
    written += real(each.written) * (1 - hits.of(each.tensor, Flow::store));
  }
  return {machine, cores, read, written};
}

}  // namespace tilelab::internal
