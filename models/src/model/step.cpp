// Follows a model's tensors from region to region: which are in the L2, and how long each takes up memory.
#include "model/step.hpp"

#include <cmath>
#include <deque>
#include <unordered_map>

#include "graph/graph.hpp"
#include "machine/cost.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

/// The memory behind a tensor and its views.
struct TensorMemory {
  int64_t bytes = 0;
  /// Whether a node makes the tensor while the step runs.
  bool is_made = false;
  bool is_weight = false;
  /// The first and the last visit that need the tensor.
  std::optional<std::size_t> first{};
  std::size_t last = 0;
  /// How many bytes had entered the L2 when the tensor was last used.
  std::optional<double> touched{};
};

class StepWalker {
 public:
  StepWalker(const ModelGraph& model, const Machine& machine) : model_(model), machine_(machine.model()) {
    for (const std::string& input : model.inputs) of(input).is_weight = false;
    for (const ModelNode& node : model.nodes) declare(node);
  }

  Step run() {
    Step step;
    for (Region& region : cut_regions(model_)) step.visits.push_back(visit(std::move(region), step.visits.size()));
    for (const std::string& output : model_.outputs) of(output).last = step.visits.size();
    std::vector<int64_t> changes(step.visits.size() + 2);
    for (const TensorMemory& each : allocations_) {
      if (!each.first) continue;
      if (!each.is_made) step.resident_bytes = checked_add(step.resident_bytes, each.bytes);
      changes[*each.first] += each.is_made ? each.bytes : 0;
      changes[std::max(each.last + 1, *each.first)] -= each.is_made ? each.bytes : 0;
    }
    int64_t live = step.resident_bytes;
    for (std::size_t index = 0; index < step.visits.size(); ++index)
      step.visits[index].live_bytes = live = checked_add(live, changes[index]);
    return step;
  }

 private:
  TensorMemory& of(const std::string& tensor) {
    const auto shared = model_.same_storage.find(tensor);
    TensorMemory*& place = by_name_[shared == model_.same_storage.end() ? tensor : shared->second];
    if (place == nullptr) place = &allocations_.emplace_back(TensorMemory{.is_weight = !model_.inputs.empty()});
    return *place;
  }

  void declare(const ModelNode& node) {
    const bool is_constant = node.status == NodeStatus::constant;
    const bool is_view = node.status == NodeStatus::free || (is_constant && node.inputs.size() == 1);
    for (const std::string& output : node.outputs) {
      if (is_view && !node.inputs.empty()) by_name_[output] = &of(node.inputs[0]);
      if (!is_view && !is_constant) of(output) = {.is_made = true};
    }
    if (node.status != NodeStatus::timed && node.status != NodeStatus::free) return;
    const auto holds = [&](const std::string& tensor, const Node& part) {
      of(tensor).bytes = std::max(of(tensor).bytes, part.type.bytes());
    };
    const Graph& graph = node.function->graph();
    auto input = node.inputs.begin();
    for (const Node& part : graph.nodes) {
      if (!part.op) holds(*input++, part);
    }
    for (std::size_t index = 0; index < graph.outputs.size(); ++index)
      holds(node.outputs[index], graph.nodes[graph.outputs[index].second]);
  }

  Visit visit(Region region, std::size_t index) {
    Visit result{std::move(region)};
    std::set<std::string> own;
    std::map<TensorMemory*, double> hits;
    for (const std::size_t member : result.region.nodes) {
      const ModelNode& node = model_.nodes[member];
      for (const std::string& tensor : std::span(node.inputs).first(node.function->graph().input_names.size())) {
        if (own.contains(tensor)) continue;
        TensorMemory& read = of(tensor);
        hits[&read] = read.touched ? l2_survival(machine_, entered_ - *read.touched) : 0;
        result.inputs[tensor] = {std::round(4 * hits[&read]) / 4, read.is_weight};
        read.first = read.first.value_or(index);
      }
      own.insert(node.outputs.begin(), node.outputs.end());
    }
    // The region's own peak covers its results, so they count from the next visit on.
    for (const std::string& tensor : result.region.outputs) {
      hits.try_emplace(&of(tensor), 0);
      of(tensor).first = of(tensor).first.value_or(index + 1);
    }
    int64_t missed = 0;
    for (const auto& [used, hit] : hits) {
      used->touched = entered_;
      used->last = index;
      missed += std::llround(real(used->bytes) * (1 - hit));
    }
    entered_ += real(missed);
    return result;
  }

  const ModelGraph& model_;
  const MachineModel& machine_;
  std::deque<TensorMemory> allocations_;
  std::unordered_map<std::string, TensorMemory*> by_name_;
  double entered_ = 0;
};

}  // namespace

Step walk_step(const ModelGraph& model, const Machine& machine) { return StepWalker(model, machine).run(); }

}  // namespace tilelab::internal
