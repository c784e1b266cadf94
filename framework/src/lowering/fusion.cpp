// Grows each kernel backwards from its last op, and keeps track of how each op in it follows the tile.
#include "lowering/fusion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "lowering/repeat_costs.hpp"
#include "lowering/tile_grid.hpp"
#include "support/disjoint_sets.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// An op runs once for each way in which it is read, so the number of ways is limited.
constexpr std::size_t most_uses = 4;

bool takes_producers(const Node& node, std::size_t input) {
  return !node.operation->product && !node.operation->access.empty() && node.operation->access[input].one_box;
}

Node in_fused_form(Node node) {
  node.operation = node.operation->fused_form;
  return node;
}

/// The axes along which tiles would ask for the same elements again.
AxisSet repeating_axes(const IndexMap& use, const Shape& space) { return tile_map(space).followed() & ~use.followed(); }

/// Whether each axis that `use` moves runs from end to end of `shape` as the tiles cross `space`.
bool spans(const IndexMap& use, const Shape& space, const Shape& shape) {
  for (int axis = 0; axis < use.rank(); ++axis) {
    const IndexMap::Axis map = use.on(axis);
    if (map.follows == IndexMap::fixed) continue;
    if (map.shift != 0 || shape[axis] % map.scale != 0 || space[map.follows] % map.divisor != 0 ||
        shape[axis] / map.scale != space[map.follows] / map.divisor || std::ranges::count(use.axes, map.follows) > 1)
      return false;
  }
  return true;
}

class Fuser {
 public:
  /// The views in `idle` don't run in a kernel for the sake of their producers.
  Fuser(const std::shared_ptr<const Graph>& graph, const std::vector<Schedule>& schedules, Reasons& apart,
        std::set<int>& idle)
      : graph_(graph),
        nodes_(graph->nodes),
        schedules_(schedules),
        repeats_(*graph),
        apart_(apart),
        idle_(idle),
        readers_(nodes_.size()),
        is_output_(nodes_.size()),
        homes_(nodes_.size()),
        connected_(nodes_.size()) {
    for (const auto& output : graph->outputs) is_output_[output.second] = true;
    for (const Node& node : nodes_) {
      for (std::size_t input = 0; input < node.inputs.size(); ++input) {
        readers_[node.inputs[input]].push_back({node.id, input});
        connected_.join(node.inputs[input], node.id);
      }
      if (node.operation) find_origin(node);
    }
  }

  /// Adds to `idle` each view that a group counted on, but didn't get together with the view's producer.
  std::vector<Group> run() {
    // A view that only an output reads comes last, so that it doesn't keep its input from joining a kernel.
    for (const Node& node : nodes_) {
      if (node.can_alias() && readers_[node.id].empty()) open_group(node.id);
    }
    for (auto node = static_cast<int>(nodes_.size()) - 1; node >= 0; --node) {
      if (!nodes_[node].operation || !homes_[node].empty()) continue;
      if (!apart_.contains(node)) {
        const Obstacle obstacle = readers_[node].empty() ? join_sibling(nodes_[node]) : join_readers(node);
        if (!obstacle) continue;
        if (!obstacle->empty()) apart_[node] = *obstacle;
      }
      open_group(node);
    }
    for (const auto& [view, group] : hoped_) {
      if (!homes_[view].contains(group) || !homes_[nodes_[view].inputs[0]].contains(group)) idle_.insert(view);
    }
    std::ranges::reverse(groups_);
    return std::move(groups_);
  }

 private:
  struct Reader {
    int node;
    std::size_t input;
  };
  /// A tensor that a node's result is made from element by element, through `view` if that isn't -1.
  struct Origin {
    int view;
    Shape shape;
    IndexMap map;
  };
  /// Nothing if the node has joined. Otherwise the reason why it can't, which is empty if not worth reporting.
  using Obstacle = std::optional<std::string>;

  std::shared_ptr<const Node> shared(int node) const { return {graph_, &nodes_[node]}; }

  void open_group(int node) {
    homes_[node].insert(static_cast<int>(groups_.size()));
    groups_.push_back(Group::of(shared(node), schedules_[node]));
  }

  /// Whether a view may bring its producer into the kernel.
  bool passes_on(const Node& view) const {
    const int producer = view.inputs[0];
    return nodes_[producer].operation && !apart_.contains(producer) && !idle_.contains(view.id);
  }

  void find_origin(const Node& node) {
    if (node.operation->is_view && node.operation->fused_form && passes_on(node) && !apart_.contains(node.id)) {
      const Node fused = in_fused_form(node);
      if (takes_producers(fused, 0))
        origins_[node.id] = {node.id, node.input_types[0].shape(), fused.space_map().then(fused.input_map(0))};
    }
    for (std::size_t input = 0; input < node.inputs.size() && !node.operation->reduction; ++input) {
      const auto found = origins_.find(node.inputs[input]);
      if (found == origins_.end() || !takes_producers(node, input) || !node.input_map(input).is_exact()) continue;
      const Origin& origin = found->second;
      origins_.try_emplace(node.id, Origin{origin.view, origin.shape, node.input_map(input).then(origin.map)});
    }
  }

  std::vector<Origin> origins_of(const Node& node) const {
    std::vector<Origin> origins = {{-1, node.type.shape(), IndexMap::identity(node.type.rank())}};
    if (origins_.contains(node.id)) origins.push_back(origins_.at(node.id));
    return origins;
  }

  /// An output that nothing reads joins the next kernel, if the two are connected and have the same shape, or had the
  /// same shape before a view.
  Obstacle join_sibling(const Node& node) {
    if (groups_.empty()) return "";
    const auto group = static_cast<int>(groups_.size()) - 1;
    const Node& root = groups_[group].root();
    if (!connected_.are_joined(root.id, node.id) || groups_[group].is_alias || root.operation->reduction ||
        node.operation->reduction || node.operation->is_view || volume(root.space()) == 0) {
      return "";
    }
    for (const Origin& theirs : origins_of(root)) {
      for (const Origin& own : origins_of(node)) {
        if (theirs.shape != own.shape || volume(node.space()) != volume(root.space())) continue;
        const IndexMap use = tile_map(root.space()).then(theirs.map).then(own.map.inverse(node.type.rank()));
        if (!spans(use, root.space(), node.space())) continue;
        Obstacle obstacle = join(group, {shared(node.id), {use}}, true);
        for (const int view : {theirs.view, own.view}) {
          if (view >= 0 && !obstacle) hoped_.emplace_back(view, group);
        }
        return obstacle;
      }
    }
    return "";
  }

  Obstacle join_readers(int node) {
    std::set<int> reading;
    for (const Reader& reader : readers_[node]) reading.insert(homes_[reader.node].begin(), homes_[reader.node].end());
    const bool is_shared = reading.size() > 1;
    if (is_shared && !is_output_[node] && repeats_.saves_traffic(node, std::ssize(reading)) && repeat_in(reading, node))
      return std::nullopt;
    // Groups are made from the last kernel backwards, so the highest is the first to run.
    return join_reader(node, *reading.rbegin(), is_shared || is_output_[node]);
  }

  /// Repeats `node` in all the groups in `reading`, or in none.
  bool repeat_in(const std::set<int>& reading, int node) {
    std::map<int, Group> before;
    const bool has_joined = std::ranges::all_of(reading, [&](int index) {
      const Group& group = groups_[index];
      before.emplace(index, group);
      if (join_reader(node, index, false)) return false;
      const std::vector<IndexMap>& uses = group.members[0].uses;
      return uses.size() == 1 && uses[0].is_exact() &&
             (repeating_axes(uses[0], group.root().space()) & ~group.whole).none();
    });
    if (has_joined) return true;
    for (auto& [index, group] : before) groups_[index] = std::move(group);
    homes_[node].clear();
    return false;
  }

  Obstacle join_reader(int id, int index, bool is_stored) {
    const Group& group = groups_[index];
    if (group.is_alias) {
      const Node& view = group.root();
      return apart_.contains(view.id) ? apart_[view.id]
                                      : fmt::format("its reader {} is a view of its storage", quote(view.name));
    }

    Member member{shared(id)};
    for (const auto [reader, input] : readers_[id]) {
      if (!homes_[reader].contains(index)) continue;
      const Member& consumer = group.members[group.place_of(reader)];
      if (consumer.node->operation->product)
        return fmt::format("its reader {} runs on the cube cores", quote(consumer.node->name));
      if (!takes_producers(*consumer.node, input))
        return fmt::format("its reader {} gathers from all over it", quote(consumer.node->name));
      for (const IndexMap& use : consumer.uses) {
        const IndexMap own = use.then(consumer.node->input_map(input));
        if (std::ranges::count(member.uses, own) == 0) member.uses.push_back(own);
      }
      member.branches = member.branches || reader != readers_[id][0].node;
    }
    if (member.uses.size() > most_uses) return fmt::format("it is read in more than {} different ways", most_uses);

    // A view runs in the kernel only for the sake of its producer, and otherwise shares its storage if it can.
    const Node& node = nodes_[id];
    const bool changes_form = passes_on(node) && node.operation->fused_form;
    if (changes_form) member.node = std::make_shared<const Node>(in_fused_form(node));
    if (node.can_alias() && (is_stored || !passes_on(node) || !takes_producers(*member.node, 0))) return "";
    Obstacle obstacle = join(index, std::move(member), is_stored);
    if (!obstacle && (changes_form || node.can_alias())) hoped_.emplace_back(id, index);
    return obstacle;
  }

  /// On entry, `member.uses` describe the member's result, not its space.
  Obstacle join(int index, Member member, bool is_stored) {
    Group& group = groups_[index];
    const Node& node = *member.node;
    const Schedule& schedule = schedules_[node.id];
    std::set<int> owners;
    for (const Member& other : group.members) owners.insert(other.node->owner);
    const bool is_part = owners.contains(node.owner);
    if (!is_part && !(group.schedule.fuse.value_or(true) && schedule.fuse.value_or(true)))
      return std::string(fusion_is_off);
    if (group.schedule.over(schedule) != schedule.over(group.schedule))
      return "its schedule conflicts with that of its reader";
    if (!is_part && std::ssize(owners) >= max_fused_ops)
      return fmt::format("a kernel holds at most {} ops", max_fused_ops);

    const AxisSet whole = group.whole | axes_needed_whole(member, group.root().space());
    if (Obstacle obstacle = check_rows(member, group, whole)) return obstacle;
    if (is_stored) member.store = store_of(member, group, whole);
    if (is_stored && !member.store) {
      return fmt::format("{}, and the tiles of its first reader don't cover it exactly once",
                         is_output_[node.id] ? "it is an output" : "another kernel reads it too");
    }
    member.branches = member.branches || is_stored || member.uses.size() > 1 || node.operation->error_bound;
    for (IndexMap& use : member.uses) use = use.then(node.space_map());
    const AxisSet row_axes = node.reduced() | node.operation->whole_axes;
    member.row = node.operation->reduction || row_axes.any() ? 1 : 0;
    for (int axis = 0; axis < node.space().rank(); ++axis)
      member.row *= row_axes[axis] ? std::max<int64_t>(1, node.space()[axis]) : 1;
    group.whole = whole;
    group.schedule = group.schedule.over(schedule);
    homes_[node.id].insert(index);
    group.members.insert(group.members.begin(), std::move(member));
    return std::nullopt;
  }

  /// A use under which the tiles store each element of the result once. An inexact use is worthwhile only with a view.
  std::optional<IndexMap> store_of(const Member& member, const Group& group, AxisSet whole) const {
    const Shape& space = group.root().space();
    const Shape& shape = member.node->type.shape();
    if (volume(shape) == 0 || volume(space) == 0) return std::nullopt;
    const bool has_view =
        readers_[member.node->id].empty() ||
        std::ranges::any_of(group.members, [](const Member& other) { return other.node->operation->is_view; });
    std::optional<IndexMap> store;
    for (IndexMap use : member.uses) {
      if ((repeating_axes(use, space) & ~whole).any()) continue;
      if (use.is_exact()) return use;
      if (!has_view || !spans(use, space, shape)) continue;
      // Both edges are rounded down, so that an element that two tiles share is stored by only one.
      for (int axis = 0; axis < use.rank(); ++axis) use.overlap[axis] = 1 - use.divisor[axis];
      store = use;
    }
    return store;
  }

  /// The axes that tiles must cover whole, so that no reduction or sibling runs twice for a row, and the op gets its
  /// `whole_axes`.
  AxisSet axes_needed_whole(const Member& member, const Shape& space) const {
    const Operation& operation = *member.node->operation;
    AxisSet whole;
    for (const IndexMap& use : member.uses) {
      if (operation.reduction || readers_[member.node->id].empty()) whole |= repeating_axes(use, space);
      for (int axis = 0; axis < use.rank(); ++axis) {
        if (operation.whole_axes[axis] && use.axes[axis] != IndexMap::fixed) whole.set(use.axes[axis]);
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

  Obstacle check_rows(const Member& member, const Group& group, AxisSet whole) const {
    const Node& node = *member.node;
    const Schedule& own = schedules_[node.id];
    if (cuts(group.schedule.over(own).tile, group.root().space(), whole & ~group.root().operation->whole_axes) ||
        cuts(own.tile, node.space(), node.reduced())) {
      return "the given tile cuts a row that the kernel would need whole";
    }
    // Two tiles could add the same terms in different orders, and disagree on the result.
    if (node.operation->reduction && node.operation->error_bound &&
        (member.uses.size() > 1 || !member.uses[0].is_exact()))
      return "its readers shift or rearrange it, so that tiles would sum the same row twice";
    return std::nullopt;
  }

  const std::shared_ptr<const Graph>& graph_;
  const std::vector<Node>& nodes_;
  const std::vector<Schedule>& schedules_;
  RepeatCosts repeats_;
  Reasons& apart_;
  std::set<int>& idle_;
  std::vector<std::vector<Reader>> readers_;
  std::vector<bool> is_output_;
  /// By node, the groups that it is in. Only a node that is repeated is in several.
  std::vector<std::set<int>> homes_;
  DisjointSets connected_;
  /// By node, the input of the nearest view behind it.
  std::map<int, Origin> origins_;
  /// Views, each with a group that counts on running it and its producer.
  std::vector<std::pair<int, int>> hoped_;
  std::vector<Group> groups_;
};

}  // namespace

std::vector<Group> fuse(const std::shared_ptr<const Graph>& graph, const std::vector<Schedule>& schedules,
                        Reasons& apart) {
  // A view joins a kernel before its producer does. If the producer then can't follow, the graph is cut again.
  const Reasons given = apart;
  for (std::set<int> idle;; apart = given) {
    const std::size_t known = idle.size();
    std::vector<Group> groups = Fuser(graph, schedules, apart, idle).run();
    if (idle.size() == known) return groups;
  }
}

}  // namespace tilelab::internal
