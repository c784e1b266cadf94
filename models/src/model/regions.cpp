// A node's level is the most left-out nodes on any path to it. Levels never fall along a path, and rise at each node
// that is left out, so no path can leave the connected nodes of one level and enter them again.
#include "model/regions.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "support/disjoint_sets.hpp"

namespace tilelab::internal {
namespace {

class RegionCutter {
 public:
  explicit RegionCutter(const ModelGraph& model)
      : nodes_(model.nodes),
        outputs_(model.outputs.begin(), model.outputs.end()),
        levels_(nodes_.size()),
        readers_(nodes_.size()),
        sets_(nodes_.size()) {
    std::unordered_map<std::string, std::size_t> makers;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].status == NodeStatus::constant) continue;
      for (const std::string& input : nodes_[node].inputs) {
        const auto maker = makers.find(input);
        if (maker == makers.end()) continue;
        readers_[maker->second].push_back({node, &input});
        levels_[node] = std::max(levels_[node], levels_[maker->second] + (runs(maker->second) ? 0 : 1));
      }
      for (const std::string& output : nodes_[node].outputs) {
        if (!output.empty()) makers[output] = node;
      }
    }
  }

  std::vector<Region> run() {
    join_neighbours();
    std::vector<std::vector<std::size_t>> latest_first = connected_sets();
    std::ranges::stable_sort(latest_first, std::greater(), [&](const auto& members) { return levels_[members[0]]; });
    for (const auto& members : latest_first) delay(members);
    join_neighbours();

    std::vector<Region> regions;
    for (std::vector<std::size_t>& members : connected_sets()) {
      if (std::ranges::none_of(members, [&](std::size_t node) { return nodes_[node].status == NodeStatus::timed; }))
        continue;
      std::set<std::string> outputs = outputs_of(members);
      regions.push_back({std::move(members), std::move(outputs)});
    }
    return regions;
  }

 private:
  struct Read {
    std::size_t node;
    const std::string* tensor;
  };

  bool runs(std::size_t node) const {
    return nodes_[node].status == NodeStatus::timed || nodes_[node].status == NodeStatus::free;
  }

  void join_neighbours() {
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      for (const Read& read : readers_[node]) {
        if (runs(node) && runs(read.node) && levels_[node] == levels_[read.node]) sets_.join(node, read.node);
      }
    }
  }

  std::vector<std::vector<std::size_t>> connected_sets() {
    std::map<std::size_t, std::vector<std::size_t>> by_root;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (runs(node)) by_root[sets_.root_of(node)].push_back(node);
    }
    std::vector<std::vector<std::size_t>> sets;
    sets.reserve(by_root.size());
    for (auto& [root, members] : by_root) sets.push_back(std::move(members));
    return sets;
  }

  /// A set whose readers all run on one later level moves there, as the short side of a residual does.
  void delay(const std::vector<std::size_t>& members) {
    std::set<int> later;
    for (const std::size_t node : members) {
      for (const Read& read : readers_[node]) {
        if (!runs(read.node)) return;
        if (!sets_.are_joined(read.node, node)) later.insert(levels_[read.node]);
      }
    }
    if (later.size() != 1) return;
    for (const std::size_t node : members) levels_[node] = *later.begin();
  }

  std::set<std::string> outputs_of(const std::vector<std::size_t>& members) {
    std::set<std::string> outputs;
    for (const std::size_t node : members) {
      for (const Read& read : readers_[node]) {
        if (!sets_.are_joined(read.node, node)) outputs.insert(*read.tensor);
      }
      for (const std::string& tensor : nodes_[node].outputs) {
        if (outputs_.contains(tensor) || readers_[node].empty()) outputs.insert(tensor);
      }
    }
    return outputs;
  }

  const std::vector<ModelNode>& nodes_;
  std::set<std::string> outputs_;
  std::vector<int> levels_;
  std::vector<std::vector<Read>> readers_;
  DisjointSets sets_;
};

}  // namespace

std::vector<Region> cut_regions(const ModelGraph& model) { return RegionCutter(model).run(); }

}  // namespace tilelab::internal
