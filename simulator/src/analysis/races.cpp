// Finds loads and stores of one kernel that nothing orders.
#include "analysis/races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "support/text.hpp"
#include "tensor/boxes.hpp"

namespace tilelab::internal {
namespace {

struct Stored {
  Box box;
  int core;
};

/// Grows `box` by `next`, if together they are a box.
bool join(Box& box, const Box& next) {
  for (int axis = 0; axis < box.rank(); ++axis) {
    if (box.with(axis, box.end(axis), box.end(axis) + next.shape[axis]) != next) continue;
    box.shape[axis] += next.shape[axis];
    return true;
  }
  return box == next;
}

/// By tensor, what each core stores. Neighbouring tiles are joined, so a few boxes stand for most kernels.
std::map<int, std::vector<Stored>> stored_boxes(const Kernel& kernel) {
  std::map<std::pair<int, int>, std::vector<Box>> by_core;
  // Loops can scatter more boxes than their file has lines, so only the first boxes are compared.
  int64_t room = kernel.loops->is_list() ? INT64_MAX : 1 << 15;
  const auto add = [&](std::vector<Box>& boxes, const Box& box) {
    boxes.push_back(box);
    for (--room; boxes.size() > 1 && join(boxes[boxes.size() - 2], boxes.back()); ++room) boxes.pop_back();
  };
  ReadWith reader([&](const TileRun& run) {
    for (int index = run.first_op; index < run.end_op; ++index) {
      const MicroOp& op = run.code->ops[index];
      if (op.opcode != Opcode::COPY_OUT) continue;
      const auto box_of = [&](int64_t tile) {
        return Box{moved(op.box.origin, run.code->offset_maps[index], run.offset_of(tile)), op.box.shape};
      };
      std::vector<Box>& boxes = by_core[{op.tensor, run.core}];
      if (Box first = box_of(0); run.count == 1 || join(first, box_of(1))) {
        add(boxes, hull(first, box_of(run.count - 1)));
      } else {
        for (int64_t tile = 0; tile < run.count && room > 0; ++tile) add(boxes, box_of(tile));
      }
    }
    return room > 0;
  });
  kernel.loops->walk_all(reader);
  std::map<int, std::vector<Stored>> by_tensor;
  for (const auto& [key, boxes] : by_core) {
    for (const Box& box : boxes) by_tensor[key.first].push_back({box, key.second});
  }
  return by_tensor;
}

std::optional<std::pair<Stored, Stored>> find_clash(std::vector<Stored>& stores) {
  // In row-major order of their origins, a box can meet only those that start before its last element.
  const auto precedes = [](const Dims& left, const Dims& right) {
    return std::ranges::lexicographical_compare(left, right);
  };
  std::ranges::stable_sort(stores, precedes, [](const Stored& each) -> const Dims& { return each.box.origin; });
  for (auto first = stores.begin(); first != stores.end(); ++first) {
    Dims last = first->box.origin;
    for (int axis = 0; axis < last.rank(); ++axis) last[axis] = first->box.end(axis) - 1;
    for (auto second = first + 1; second != stores.end() && !precedes(last, second->box.origin); ++second) {
      if (first->core != second->core && intersect(first->box, second->box)) return std::pair(*first, *second);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> race_warnings(const Program& program, int kernel, const KernelTotals& totals) {
  std::vector<std::string> warnings;
  if (program.kernels[kernel].loops->space) return warnings;  // lowering makes no race
  std::set<int> loaded;
  for (const TensorTraffic& traffic : totals.traffic) {
    if (traffic.read > 0) loaded.insert(program.storage_of(traffic.tensor));
  }
  for (auto& [tensor, stores] : stored_boxes(program.kernels[kernel])) {
    const std::string name = quote(program.tensors[tensor].name);
    if (loaded.contains(tensor)) {
      warnings.push_back(
          fmt::format("kernel {} both loads and stores {}, and nothing orders the two. If a load needs a store's data, "
                      "put it in a later kernel.",
                      kernel, name));
    }
    if (const auto clash = find_clash(stores)) {
      warnings.push_back(
          fmt::format("in kernel {}, cores {} and {} store the same bytes of {}, in {} and {}. On the chip either may "
                      "come last: give each core its own part.",
                      kernel, clash->first.core, clash->second.core, name, to_string(clash->first.box),
                      to_string(clash->second.box)));
    }
  }
  return warnings;
}

}  // namespace tilelab::internal
