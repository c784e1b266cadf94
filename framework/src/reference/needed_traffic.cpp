// Goes back from the outputs, and asks each operator what it would load for the boxes that are needed of its result.
#include "reference/needed_traffic.hpp"

#include <algorithm>
#include <set>

#include "machine/machine_model.hpp"
#include "support/arithmetic.hpp"
#include "tensor/boxes.hpp"

namespace tilelab::internal {
namespace {

/// Boxes and calls past these limits are left out.
constexpr std::size_t most_needed_boxes = 256;
constexpr int most_recorded_calls = 8192;

/// The boxes of one tensor that are surely needed. They don't overlap.
class NeededBoxes {
 public:
  struct Part {
    Box box;
    /// The share of the box's elements that is needed, which is less than all under a strided slice.
    double density = 1;

    double elements() const { return real(volume(box.shape)) * density; }
  };

  /// Where boxes overlap, the boxes with more needed elements are kept.
  void add(const Part& part) {
    const auto overlaps = [&](const Part& other) { return intersect(part.box, other.box); };
    double lost = 0;
    for (const Part& other : parts_) lost += overlaps(other) ? other.elements() : 0;
    if (part.elements() <= lost) return;
    std::erase_if(parts_, overlaps);
    if (parts_.size() < most_needed_boxes) parts_.push_back(part);
  }

  const std::vector<Part>& parts() const { return parts_; }

  double elements() const {
    double total = 0;
    for (const Part& part : parts_) total += part.elements();
    return total;
  }

 private:
  std::vector<Part> parts_;
};

/// Notes an operator's loads, and nothing else.
class LoadRecorder final : public Tile {
 public:
  struct Enough {};

  LoadRecorder(const Node& node, const NeededBoxes::Part& part, std::vector<NeededBoxes>& needed)
      : node_(node), part_(part), needed_(needed) {}

  const Box& box() const override { return part_.box; }
  Box box_of(int input) const override {
    return node_.operation->access.at(input).box(part_.box, node_.input_types[input].shape());
  }
  View indices(int /*axis*/) override { return allocate(part_.box.shape, DType::int32); }
  View allocate(const Shape& shape, DType dtype) override { return View::dense(0, dtype, shape); }
  void load_into(const View& /*dst*/, int input, const Box& box) override { load(input, box); }
  void store(const View& /*values*/, const Box& /*box*/) override {}
  void store_at(const View& /*values*/, const Box& /*box*/, int /*axis*/, const View& /*indices*/,
                bool /*adds*/) override {}
  /// Timing assumes that all indices differ, as far as the axis's length allows.
  View load_at(int input, const Box& box, int axis, const View& indices) override {
    const int64_t different = std::min(volume(indices.shape) / volume(box.shape.with(axis, 1)), box.shape[axis]);
    needed_[node_.inputs[input]].add({box.with(axis, 0, different), part_.density});
    return allocate(indices.shape, node_.input_types[input].dtype());
  }
  void emit(const MicroOp& /*op*/) override {
    if (++calls_ > most_recorded_calls) throw Enough();
  }

  View load(int input, const Box& box) override {
    emit({});
    const TensorType& type = node_.input_types.at(input);
    double density = part_.density;
    if (!node_.operation->access.empty() && (!node_.operation->is_view || node_.operation->access[input].one_box)) {
      const Access& access = node_.operation->access[input];
      for (int axis = 0; axis < access.rank(); ++axis) {
        // A window needs only the part of each stride that it spans.
        const int64_t step = std::abs(access.on(axis).scale);
        density *= real(std::clamp<int64_t>(step + access.on(axis).overlap, 1, step)) / real(step);
      }
    }
    if (box.within(type.shape())) needed_[node_.inputs[input]].add({box, density});
    return allocate(box.shape, type.dtype());
  }

 private:
  const Node& node_;
  NeededBoxes::Part part_;
  std::vector<NeededBoxes>& needed_;
  int calls_ = 0;
};

void pass_back(const Node& node, NeededBoxes::Part part, std::vector<NeededBoxes>& needed) {
  const Operation& operation = *node.operation;
  if (operation.is_view && part.box.shape == node.type.shape())
    return needed[node.inputs[0]].add({Box::whole(node.input_types[0].shape()), part.density});
  if (node.stores()) {
    if (part.box.shape == node.type.shape())
      needed[node.inputs[operation.reduction->input]].add({Box::whole(node.space())});
    return;
  }
  part.box = node.space_map().box(part.box, node.space());
  if (operation.reduction && !operation.product) return needed[node.inputs[0]].add(part);
  LoadRecorder recorder(node, part, needed);
  if (operation.product) {
    for (int input = 0; input < std::ssize(node.inputs); ++input) recorder.load(input, recorder.box_of(input));
    return;
  }
  try {
    operation.expand(recorder);
  } catch (const LoadRecorder::Enough&) {
    return;
  } catch (const std::exception&) {
    return;  // no real tile is this large, and lowering reports errors in real tiles
  }
}

}  // namespace

NeededTraffic needed_traffic(const Graph& graph, const Machine& machine) {
  const std::vector<Node>& nodes = graph.nodes;
  NeededTraffic traffic;
  std::vector<NeededBoxes> needed(nodes.size());
  std::set<int> stored;
  for (auto [name, node] : graph.outputs) {
    while (nodes[node].can_alias()) node = nodes[node].inputs[0];
    if (!nodes[node].operation || !stored.insert(node).second) continue;
    if (nodes[node].operation->in_place) {
      // Only the update is sure to be written. So is the starting tensor, if an op must compute it.
      needed[node].add({Box::whole(nodes[node].type.shape())});
      const int64_t updated = std::min(nodes[node].space_type().logical_bytes(), nodes[node].type.logical_bytes());
      const Node& start = nodes[node = nodes[node].inputs[0]];
      if (!start.operation || start.operation->in_place || start.can_alias()) {
        traffic.written += real(updated);
        continue;
      }
    }
    needed[node].add({Box::whole(nodes[node].type.shape())});
    traffic.written += needed[node].elements() * size_of(nodes[node].type.dtype());
  }
  for (auto node = std::ssize(nodes) - 1; node >= 0; --node) {
    if (!nodes[node].operation) traffic.read += needed[node].elements() * size_of(nodes[node].type.dtype());
    for (const NeededBoxes::Part& part : needed[node].parts()) {
      if (nodes[node].operation) pass_back(nodes[node], part, needed);
    }
  }

  // Some cut could read in one kernel and write in another, unless an output depends on an input through large tensors
  // only.
  const double large = std::min(machine.model().l2_bytes.value, std::min(traffic.read, traffic.written) / 2);
  std::vector<bool> is_heavy;
  for (const Node& node : nodes) {
    is_heavy.push_back(
        real(node.type.bytes()) >= large &&
        (!node.operation || std::ranges::any_of(node.inputs, [&](int input) { return is_heavy[input]; })));
  }
  traffic.mixes = std::ranges::any_of(stored, [&](int node) { return is_heavy[node]; });
  return traffic;
}

}  // namespace tilelab::internal
