// Products and the nodes that are left out are barriers. A node's level is the most barriers on any path to it. Levels
// never fall along a path, and rise at each barrier, so no path can leave the connected nodes of one level and enter
// them again.
#include "model/regions.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <unordered_map>

#include "graph/graph.hpp"
#include "support/disjoint_sets.hpp"

namespace tilelab::internal {
namespace {

using Members = std::vector<std::size_t>;

bool uses_any(const ModelNode& node, Operator::Kind kind) {
  return node.status == NodeStatus::timed && node.function &&
         std::ranges::any_of(node.function->graph().nodes,
                             [&](const Node& part) { return part.op && part.op->kind == kind; });
}

bool uses_only(const ModelNode& node, std::initializer_list<std::string_view> ops) {
  return node.status == NodeStatus::free || (node.status == NodeStatus::timed && node.function &&
                                             std::ranges::all_of(node.function->graph().nodes, [&](const Node& part) {
                                               return !part.op || part.op->kind == Operator::Kind::reshaping ||
                                                      std::ranges::count(ops, part.op->name) > 0;
                                             }));
}

bool convolves(const ModelNode& node) { return uses_any(node, Operator::Kind::convolution); }
bool is_product(const ModelNode& node) { return convolves(node) || uses_any(node, Operator::Kind::product); }

class RegionCutter {
 public:
  explicit RegionCutter(const ModelGraph& model)
      : nodes_(model.nodes),
        outputs_(model.outputs.begin(), model.outputs.end()),
        levels_(nodes_.size()),
        readers_(nodes_.size()),
        makers_(nodes_.size()),
        products_(nodes_.size()),
        sets_(nodes_.size()) {
    std::unordered_map<std::string, std::size_t> made_by;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].status == NodeStatus::constant) continue;
      for (const std::string& input : nodes_[node].inputs) {
        const auto maker = made_by.find(input);
        if (maker == made_by.end()) continue;
        readers_[maker->second].push_back({node, &input});
        makers_[node].push_back(maker->second);
      }
      for (const std::string& output : nodes_[node].outputs) {
        if (!output.empty()) made_by[output] = node;
      }
    }
  }

  std::vector<Region> run() {
    for (std::size_t node = nodes_.size(); node-- > 0;) find_product(node);
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      for (const std::size_t maker : makers_[node])
        levels_[node] = std::max(levels_[node], levels_[maker] + (is_barrier(maker) ? 1 : 0));
    }
    join_neighbours();
    std::vector<Members> latest_first = all_sets();
    std::erase_if(latest_first, [&](const Members& members) { return is_barrier(members[0]); });
    std::ranges::stable_sort(latest_first, std::greater(), [&](const auto& members) { return levels_[members[0]]; });
    for (const Members& members : latest_first) delay(members);
    join_neighbours();
    for (const Members& members : all_sets()) follow_product(members);

    std::vector<Region> regions;
    for (Members& members : in_running_order(all_sets())) {
      std::optional<std::size_t> head;
      for (const std::size_t node : members) {
        if (nodes_[node].status == NodeStatus::timed)
          head = products_[node].value_or(head && products_[*head] ? *head : node);
      }
      std::set<std::string> outputs = outputs_of(members);
      if (head) regions.push_back({std::move(members), std::move(outputs), *head});
    }
    return regions;
  }

 private:
  struct Read {
    std::size_t node;
    const std::string* tensor;
  };

  bool is_barrier(std::size_t node) const {
    return products_[node] || (nodes_[node].status != NodeStatus::timed && nodes_[node].status != NodeStatus::free);
  }

  /// A pad joins a convolution that is its only reader. A transpose joins any other product in the same way.
  void find_product(std::size_t node) {
    const ModelNode& own = nodes_[node];
    if (is_product(own)) products_[node] = node;
    if (products_[node] || readers_[node].size() != 1 || own.outputs.size() != 1 || outputs_.contains(own.outputs[0]))
      return;
    const std::optional<std::size_t> product = products_[readers_[node][0].node];
    if (!product || !uses_only(own, {convolves(nodes_[*product]) ? "pad" : "permute"})) return;
    products_[node] = product;
    sets_.join(node, *product);
  }

  /// A set that reads only one product's result joins that product, if the set rides on the product's store (a ReLU or
  /// a cast) or on a convolution's layout change.
  void follow_product(const Members& members) {
    std::set<std::size_t> sources;
    for (const std::size_t node : members) {
      if (is_barrier(node)) return;
      for (const std::size_t maker : makers_[node]) {
        if (!sets_.are_joined(maker, node)) sources.insert(maker);
      }
    }
    if (sources.size() != 1 || !products_[*sources.begin()]) return;
    const auto rides = [&](std::size_t node) { return uses_only(nodes_[node], {"relu", "cast"}); };
    if (convolves(nodes_[*sources.begin()]) || std::ranges::all_of(members, rides))
      sets_.join(members[0], *sources.begin());
  }

  void join_neighbours() {
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      for (const Read& read : readers_[node]) {
        if (!is_barrier(node) && !is_barrier(read.node) && levels_[node] == levels_[read.node])
          sets_.join(node, read.node);
      }
    }
  }

  /// In the order of their last nodes.
  std::vector<Members> all_sets() {
    std::map<std::size_t, Members> by_root;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].status != NodeStatus::constant) by_root[sets_.root_of(node)].push_back(node);
    }
    std::vector<Members> sets;
    sets.reserve(by_root.size());
    for (auto& [root, members] : by_root) sets.push_back(std::move(members));
    std::ranges::sort(sets, {}, [](const Members& members) { return members.back(); });
    return sets;
  }

  /// Each set runs as early as the given order and its inputs allow.
  std::vector<Members> in_running_order(std::vector<Members> sets) {
    std::vector<std::size_t> place_of(nodes_.size());
    std::vector<int64_t> awaited(sets.size());
    std::priority_queue<std::size_t, Members, std::greater<>> ready;
    for (std::size_t place = 0; place < sets.size(); ++place) {
      for (const std::size_t node : sets[place]) {
        place_of[node] = place;
        awaited[place] +=
            std::ranges::count_if(makers_[node], [&](auto maker) { return !sets_.are_joined(maker, node); });
      }
      if (awaited[place] == 0) ready.push(place);
    }
    std::vector<Members> ordered;
    while (!ready.empty()) {
      const std::size_t place = ready.top();
      ready.pop();
      for (const std::size_t node : ordered.emplace_back(std::move(sets[place]))) {
        for (const Read& read : readers_[node]) {
          if (place_of[read.node] != place && --awaited[place_of[read.node]] == 0) ready.push(place_of[read.node]);
        }
      }
    }
    if (ordered.size() != sets.size()) throw InternalError("two regions of a model wait for each other");
    return ordered;
  }

  /// A set whose readers all run on one later level moves there, as the short side of a residual does.
  void delay(const Members& members) {
    std::set<int> later;
    for (const std::size_t node : members) {
      for (const Read& read : readers_[node]) {
        if (is_barrier(read.node)) return;
        if (!sets_.are_joined(read.node, node)) later.insert(levels_[read.node]);
      }
    }
    if (later.size() != 1) return;
    for (const std::size_t node : members) levels_[node] = *later.begin();
  }

  std::set<std::string> outputs_of(const Members& members) {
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
  std::vector<Members> makers_;
  /// For each node: the node itself if it is a product, or else the product that it leads into.
  std::vector<std::optional<std::size_t>> products_;
  DisjointSets sets_;
};

}  // namespace

std::vector<Region> cut_regions(const ModelGraph& model) { return RegionCutter(model).run(); }

}  // namespace tilelab::internal
