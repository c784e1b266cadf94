// Grows each kernel backwards from its last op, and keeps track of how each op in it follows the tile.
#include "lowering/fusion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "lowering/repeat_costs.hpp"
#include "lowering/tiling.hpp"
#include "support/disjoint_sets.hpp"
#include "support/text.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

/// An op is run once for each way in which it is read.
constexpr std::size_t most_uses = 4;

bool takes_producers(const Operation& operation, std::size_t input) {
  return !operation.access.empty() && operation.access[input].one_box;
}

class Fuser {
 public:
  Fuser(const FlatGraph& graph, const std::vector<Schedule>& schedules, Reasons& apart)
      : nodes_(graph.nodes),
        schedules_(schedules),
        repeats_(graph),
        apart_(apart),
        readers_(nodes_.size()),
        is_output_(nodes_.size()),
        places_(nodes_.size()),
        connected_(nodes_.size()) {
    for (const auto& output : graph.outputs) is_output_[output.second] = true;
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      for (std::size_t input = 0; input < nodes_[node].inputs.size(); ++input) {
        readers_[nodes_[node].inputs[input]].push_back({node, input});
        connected_.join(nodes_[node].inputs[input], node);
      }
    }
  }

  std::vector<FusedNodes> run() {
    for (auto node = static_cast<int>(nodes_.size()) - 1; node >= 0; --node) {
      if (!nodes_[node].operation) continue;
      if (!apart_.contains(node)) {
        const std::optional<std::string> obstacle = readers_[node].empty() ? join_sibling(node) : join_readers(node);
        if (!obstacle) continue;
        if (!obstacle->empty()) apart_[node] = *obstacle;
      }
      open_group(node);
    }
    std::ranges::reverse(groups_);
    for (FusedNodes& group : groups_) std::ranges::reverse(group.ops);
    return std::move(groups_);
  }

 private:
  struct Reader {
    int node;
    std::size_t input;
  };
  /// By group, the index of a node among its ops. Only a node that is repeated is in several.
  using Places = std::map<int, std::size_t>;
  /// Nothing once the node has joined. Otherwise why it can't, which is empty if that is no news to anyone.
  using Obstacle = std::optional<std::string>;

  const Shape& space_of(int node) const {
    return nodes_[nodes_[node].operation->reduction ? nodes_[node].inputs[0] : node].type.shape();
  }
  bool can_alias(int node) const { return is_alias(*nodes_[node].operation, nodes_[nodes_[node].inputs[0]].type); }

  void open_group(int node) {
    const auto& operation = nodes_[node].operation;
    const Use use = Use::whole(space_of(node));
    places_[node][static_cast<int>(groups_.size())] = 0;
    groups_.push_back({{{node, operation, {use}, use}}, schedules_[node], operation->whole_axes, can_alias(node)});
    owners_.push_back({nodes_[node].owner});
  }

  /// An output that nothing reads joins the kernel after it, if the two are connected and have one shape.
  Obstacle join_sibling(int node) {
    if (groups_.empty()) return "";
    const int root = groups_.back().ops[0].node;
    const Operation& operation = *nodes_[node].operation;
    if (!connected_.are_joined(root, node) || groups_.back().is_alias || nodes_[root].operation->reduction ||
        operation.reduction || operation.is_view || nodes_[node].type.shape() != space_of(root) ||
        volume(space_of(root)) == 0) {
      return "";
    }
    return join(static_cast<int>(groups_.size()) - 1, {node, nodes_[node].operation, {Use::whole(space_of(root))}},
                true);
  }

  Obstacle join_readers(int node) {
    std::set<int> reading;
    for (const Reader& reader : readers_[node]) {
      for (const auto& place : places_[reader.node]) reading.insert(place.first);
    }
    const bool is_shared = reading.size() > 1;
    if (is_shared && !is_output_[node] && repeats_.saves_traffic(node, std::ssize(reading)) && repeat_in(reading, node))
      return std::nullopt;
    // Groups are made from the last kernel backwards, so the highest is the first to run.
    return join_reader(node, *reading.rbegin(), is_shared || is_output_[node]);
  }

  /// Joins all those groups or none.
  bool repeat_in(const std::set<int>& reading, int node) {
    std::vector<std::tuple<int, FusedNodes, std::set<int>>> before;
    const bool has_joined = std::ranges::all_of(reading, [&](int group) {
      before.emplace_back(group, groups_[group], owners_[group]);
      if (join_reader(node, group, false)) return false;
      const std::vector<Use>& uses = groups_[group].ops.back().uses;
      return uses.size() == 1 && covers_once(uses[0], groups_[group], groups_[group].whole);
    });
    if (has_joined) return true;
    for (auto& [group, fused, owners] : before) std::tie(groups_[group], owners_[group]) = std::tie(fused, owners);
    places_[node].clear();
    return false;
  }

  Obstacle join_reader(int node, int group, bool is_stored) {
    if (groups_[group].is_alias) {
      const int view = groups_[group].ops[0].node;
      return apart_.contains(view) ? apart_[view]
                                   : fmt::format("its reader {} is a view of its storage", quote(nodes_[view].name));
    }

    FusedOp op{node, nodes_[node].operation};
    for (const auto [reader, input] : readers_[node]) {
      if (!places_[reader].contains(group)) continue;
      const FusedOp& consumer = groups_[group].ops[places_[reader][group]];
      if (!takes_producers(*consumer.operation, input))
        return fmt::format("its reader {} gathers from all over it", quote(nodes_[reader].name));
      for (const Use& use : consumer.uses) {
        const Use own = use.through(consumer.operation->access[input], space_of(reader), nodes_[node].type.shape());
        if (std::ranges::count(op.uses, own) == 0) op.uses.push_back(own);
      }
      op.branches = op.branches || reader != readers_[node][0].node;
    }
    if (op.uses.size() > most_uses) return fmt::format("it is read in more than {} different ways", most_uses);

    // A view runs in the kernel only for the sake of its producer, and otherwise shares its storage if it can.
    const int producer = nodes_[node].inputs[0];
    const bool passes_on = nodes_[producer].operation && !is_output_[producer] && readers_[producer].size() == 1 &&
                           !apart_.contains(producer);
    if (passes_on && op.operation->fused_form) op.operation = op.operation->fused_form;
    if (can_alias(node) && (is_stored || !passes_on || !takes_producers(*op.operation, 0))) return "";
    return join(group, std::move(op), is_stored);
  }

  /// `op` comes with the uses of its result.
  Obstacle join(int index, FusedOp op, bool is_stored) {
    FusedNodes& group = groups_[index];
    const FlatNode& node = nodes_[op.node];
    const Schedule& schedule = schedules_[op.node];
    const Shape& space = space_of(group.ops[0].node);
    const bool is_part = owners_[index].contains(node.owner);
    if (!is_part && !(group.schedule.fuse.value_or(true) && schedule.fuse.value_or(true)))
      return "fusion is turned off";
    if (group.schedule.over(schedule) != schedule.over(group.schedule))
      return "its schedule conflicts with that of its reader";
    if (!is_part && std::ssize(owners_[index]) >= max_fused_ops)
      return fmt::format("a kernel holds at most {} ops", max_fused_ops);

    const AxisSet whole = group.whole | axes_needed_whole(op, space);
    if (Obstacle obstacle = check_rows(op, group, whole)) return obstacle;
    if (is_stored) {
      const auto store = std::ranges::find_if(op.uses, [&](const Use& use) { return covers_once(use, group, whole); });
      if (store == op.uses.end() || volume(node.type.shape()) == 0 || volume(space) == 0) {
        return fmt::format("{}, and the tiles of its first reader don't cover it exactly once",
                           is_output_[op.node] ? "it is an output" : "another kernel reads it too");
      }
      op.store = *store;
    }
    op.branches = op.branches || is_stored || op.uses.size() > 1 || op.operation->error_bound;
    enter_space(op);
    group.whole = whole;
    group.schedule = group.schedule.over(schedule);
    owners_[index].insert(node.owner);
    places_[op.node][index] = group.ops.size();
    group.ops.push_back(std::move(op));
    return std::nullopt;
  }

  bool covers_once(const Use& use, const FusedNodes& group, AxisSet whole) const {
    return use.is_exact() && (repeating_axes(use, space_of(group.ops[0].node)) & ~whole).none();
  }

  /// The axes along which tiles would ask for the same elements again.
  static AxisSet repeating_axes(const Use& use, const Shape& space) {
    return Use::whole(space).followed() & ~use.followed();
  }

  /// A reduction isn't run twice for the same row, and an op's `whole_axes` are whole in the tile too.
  static AxisSet axes_needed_whole(const FusedOp& op, const Shape& space) {
    AxisSet whole;
    for (const Use& use : op.uses) {
      if (op.operation->reduction) whole |= repeating_axes(use, space);
      for (int axis = 0; axis < use.axes.rank(); ++axis) {
        if (op.operation->whole_axes[axis] && use.axes[axis] != Access::fixed) whole.set(use.axes[axis]);
      }
    }
    return whole;
  }

  static bool cuts(const std::vector<int64_t>& given, const Shape& space, AxisSet axes) {
    const Shape tile = fit_tile(given, space);
    for (int axis = 0; axis < space.rank() && !given.empty(); ++axis) {
      if (axes[axis] && tile[axis] < space[axis]) return true;
    }
    return false;
  }

  Obstacle check_rows(const FusedOp& op, const FusedNodes& group, AxisSet whole) const {
    const auto& reduction = op.operation->reduction;
    const int root = group.ops[0].node;
    const Schedule& own = schedules_[op.node];
    if (cuts(group.schedule.over(own).tile, space_of(root), whole & ~nodes_[root].operation->whole_axes) ||
        (reduction && cuts(own.tile, space_of(op.node), reduction->axes))) {
      return "the given tile cuts a row that the kernel would need whole";
    }
    // Two tiles could add the same terms in different orders, and disagree on the result.
    if (reduction && op.operation->error_bound && (op.uses.size() > 1 || !op.uses[0].is_exact()))
      return "its readers shift or rearrange it, so that tiles would sum the same row twice";
    return std::nullopt;
  }

  /// Turns the uses of an op's result into those of the space that it covers.
  void enter_space(FusedOp& op) const {
    const auto& reduction = op.operation->reduction;
    const Shape& space = space_of(op.node);
    const AxisSet whole = reduction ? reduction->axes : op.operation->whole_axes;
    for (Use& use : op.uses) {
      if (reduction) use = use.before_reducing(whole, space.rank());
      for (int axis = 0; axis < space.rank(); ++axis) use = whole[axis] ? use.with_whole(axis) : use;
    }
    op.row = reduction || whole.any() ? 1 : 0;
    for (int axis = 0; axis < space.rank(); ++axis) op.row *= whole[axis] ? std::max<int64_t>(1, space[axis]) : 1;
  }

  const std::vector<FlatNode>& nodes_;
  const std::vector<Schedule>& schedules_;
  RepeatCosts repeats_;
  Reasons& apart_;
  std::vector<std::vector<Reader>> readers_;
  std::vector<bool> is_output_;
  std::vector<Places> places_;
  DisjointSets connected_;
  std::vector<FusedNodes> groups_;
  /// By group, the user's ops in it.
  std::vector<std::set<int>> owners_;
};

}  // namespace

bool is_alias(const Operation& operation, const TensorType& input) {
  return operation.is_view && !operation.slack_value && same_storage_order(input, operation.result);
}

std::vector<FusedNodes> fuse(const FlatGraph& graph, const std::vector<Schedule>& schedules, Reasons& apart) {
  return Fuser(graph, schedules, apart).run();
}

}  // namespace tilelab::internal
