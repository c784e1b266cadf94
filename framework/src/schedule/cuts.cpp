// Fusion first takes all that it can. Ops are then kept out of a kernel that doesn't fit the UB, or that is far from
// its roofline and is faster in pieces, and the graph is cut again.
#include "schedule/cuts.hpp"

#include <fmt/core.h>

#include <numeric>
#include <set>
#include <utility>

#include "schedule/bound.hpp"
#include "schedule/layouts.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "timing/roofline.hpp"
#include "timing/timer.hpp"

namespace tilelab::internal {
namespace {

/// The ops at which a kernel may be cut, the cheapest cut first. A view costs one trip through global memory, where a
/// norm that is cut takes three kernels.
enum class Seam : std::uint8_t { views, longest_rows, branches, moves, every_op };
constexpr std::array seams = {Seam::views, Seam::longest_rows, Seam::branches, Seam::moves, Seam::every_op};

std::span<const Member> inner_of(const Group& group) {
  return std::span(group.members).first(group.members.size() - 1);
}

std::vector<int> nodes_of(const Group& group) {
  std::vector<int> nodes;
  for (const Member& member : group.members) nodes.push_back(member.node->id);
  return nodes;
}

bool reads_all_of(const Group& group, int source) {
  for (const Member& member : group.members) {
    const Node& node = *member.node;
    for (std::size_t input = 0; input < node.operation->access.size(); ++input) {
      if (node.inputs[input] == source && member.uses[0].then(node.input_map(input)).is_exact()) return true;
    }
  }
  return false;
}

/// A group's traffic, as far as it shows without expanding a tile. An input that isn't read whole counts as
/// `otherwise`.
std::vector<TensorTraffic> traffic_of(const Group& group, int64_t otherwise) {
  const auto bytes_of = [](const TensorType& type) { return volume(type.shape()) * size_of(type.dtype()); };
  std::vector<TensorTraffic> traffic;
  for (const auto& [node, tensor, type] : group.inputs) {
    const int64_t read = reads_all_of(group, node) ? bytes_of(type) : std::min(bytes_of(type), otherwise);
    traffic.push_back({tensor, read, 0, read});
  }
  for (const int tensor : group.writes()) traffic.push_back({tensor, 0, bytes_of(group.type_of(tensor)), 0});
  return traffic;
}

int64_t exact_cycles(const Program& program) {
  std::vector<KernelTotals> totals;
  for (const Kernel& kernel : program.kernels) totals.push_back({.traffic = traffic_of(*kernel.loops)});
  const std::vector<L2Hits> residency = l2_residency(program, totals);
  int64_t cycles = 0;
  for (std::size_t index = 0; index < totals.size(); ++index) {
    KernelTiming timing(program, program.kernels[index], totals[index], residency[index]);
    Timer timer(timing);
    for (int walk = 0; walk < timing.kernel.loops->walks(); ++walk) timing.kernel.loops->walk(walk, timer);
    cycles += timing.cycles();
  }
  return cycles;
}

class Cutter {
 public:
  Cutter(const std::shared_ptr<const Graph>& graph, std::vector<Schedule> schedules, const Machine& machine,
         const LowerOptions& options)
      : graph_(graph), schedules_(std::move(schedules)), machine_(machine), options_(options) {}

  /// With a `rival`, nothing once it is sure to take longer than that.
  std::optional<ScheduledPlan> run(int64_t rival = INT64_MAX) {
    Plan plan = fitting_plan(barred_);
    require_global_memory(plan);
    std::optional<ScheduledPlan> best = scheduled(std::move(plan), rival);
    for (std::size_t seam = 0; best && seam < seams.size();) seam = cut_at(seams[seam], *best) ? 0 : seam + 1;
    return best;
  }

 private:
  bool is_fused_view(const Member& op) const { return op.node->operation != graph_->nodes[op.node->id].operation; }

  std::vector<int> ops_at(Seam seam, const Group& group) const {
    int64_t longest_row = 1;
    for (const Member& op : inner_of(group)) longest_row = std::max(longest_row, is_fused_view(op) ? 0 : op.row);
    std::vector<int> nodes;
    for (const Member& op : inner_of(group)) {
      const bool ends_an_op =
          op.node->id + 1 == std::ssize(graph_->nodes) || graph_->nodes[op.node->id + 1].owner != op.node->owner;
      const std::array is_at = {is_fused_view(op), !is_fused_view(op) && op.row == longest_row, op.branches,
                                ends_an_op && !op.node->operation->computes, ends_an_op};
      if (is_at[static_cast<std::size_t>(seam)]) nodes.push_back(op.node->id);
    }
    return nodes;
  }

  /// Why the kernel has no legal schedule, unless it is a chain of ops, which is no larger for being fused.
  std::optional<std::string> misfit(const std::shared_ptr<const Group>& group) {
    const auto is_chained = [&](const Member& op) { return op.row == 0 && !op.branches && !is_fused_view(op); };
    if (std::ranges::all_of(inner_of(*group), is_chained) || fitting_.contains(nodes_of(*group))) return std::nullopt;
    const std::vector<int64_t>& given = group->schedule.tile;
    // The smallest tile stands in for one that isn't given, and may fall in millions of classes.
    const Shape tile = group->full_tile(fit_tile(given, group->root().space()));
    // Several ops may each need other axes whole.
    int64_t row = volume(group->full_tile(Shape::filled(tile.rank(), 1)));
    for (const Member& op : inner_of(*group)) row = std::max(row, op.row);
    const bool fits =
        std::max(row, group->tile_bytes(tile)) <= machine_.ub_bytes() &&
        (group->may_fit(tile) ? !legal_layouts(group, tile, given.empty() ? sampling_of(*group) : Sampling()).empty()
                              : given.empty());
    if (fits) fitting_.insert(nodes_of(*group));
    if (fits) return std::nullopt;
    if (!given.empty()) return "with the given tile, one kernel wouldn't fit the UB";
    return row > 1 ? fmt::format("a row of {} doesn't fit the UB", counted(row, "element"))
                   : "one kernel wouldn't fit the UB";
  }

  /// Bars more ops until every kernel fits.
  Plan fitting_plan(Reasons& barred) {
    // By op that needs rows whole, the views that were barred in the hope that it could stay.
    std::map<int, std::vector<int>> barred_for;
    while (true) {
      Reasons apart = barred;
      Plan plan = plan_of_cut(*graph_, fuse(graph_, schedules_, apart), apart, machine_, options_);
      bool fits = true;
      for (const Plan::Entry& entry : plan.entries) {
        const std::optional<std::string> reason = entry.needs_kernel ? misfit(entry.group) : std::nullopt;
        if (!reason) continue;
        fits = false;
        const Seam seam = *std::ranges::find_if(seams, [&](Seam each) { return !ops_at(each, *entry.group).empty(); });
        for (const int node : ops_at(seam, *entry.group)) {
          barred[node] = *reason;
          // The views were not to blame after all.
          for (const int view : std::exchange(barred_for[node], {})) barred.erase(view);
          for (const Member& op : inner_of(*entry.group)) {
            if (seam == Seam::views && !is_fused_view(op) && op.row > 0) barred_for[op.node->id].push_back(node);
          }
        }
      }
      if (fits) return plan;
    }
  }

  /// A kernel that an earlier plan had too keeps its schedule.
  PricedChoice priced(const std::shared_ptr<const Group>& group, const Setting& setting, bool wants_price) {
    const auto [known, is_new] = chosen_.try_emplace({nodes_of(*group), group->writes().size()});
    if (is_new || known->second.cycles == 0) return known->second = choose_schedule(group, setting, wants_price);
    const Choice& choice = known->second.choice;
    auto again = std::make_shared<Group>(*group);
    again->schedule = {
        {choice.tiling->grid().tile().begin(), choice.tiling->grid().tile().end()}, choice.cores, choice.buffers};
    return {choose_schedule(again, setting).choice, known->second.cycles};
  }

  std::optional<ScheduledPlan> scheduled(Plan plan, int64_t rival = INT64_MAX) {
    ScheduledPlan result{graph_, std::move(plan)};
    Program& program = result.plan.program;
    const std::vector<Plan::Entry>& entries = result.plan.entries;
    L2 l2 = first_l2(result.plan, program);
    // From the last entry back, the least that it and those after it take.
    std::vector<int64_t> least(entries.size() + 1);
    L2 probe = l2.branch();
    for (std::size_t index = 0; rival < INT64_MAX && index < entries.size(); ++index) {
      if (!entries[index].needs_kernel) continue;
      const std::vector<TensorTraffic> traffic = traffic_of(*entries[index].group, 0);
      least[index] = roofline_cycles(machine_.model(), traffic, probe.residency(traffic));
      probe.run(traffic);
    }
    std::partial_sum(least.rbegin(), least.rend(), least.rbegin());

    const bool wants_prices =
        rival < INT64_MAX || !chosen_.empty() ||
        std::ranges::any_of(entries, [](const auto& entry) { return entry.group->members.size() > 1; });
    int64_t cycles = 0;
    for (const Plan::Entry& entry : entries) {
      if (cycles + least[result.entries.size()] > rival) return std::nullopt;
      ScheduledPlan::Entry& added = result.entries.emplace_back();
      if (entry.needs_kernel) {
        const PricedChoice& chosen = added.priced.emplace(priced(entry.group, {program, l2}, wants_prices));
        append_kernels(program, l2, chosen.choice);
        program.kernels.back().why_separate = entry.why_separate;
        cycles += chosen.cycles;
      }
      added.end_kernel = static_cast<int>(program.kernels.size());
    }
    return result;
  }

  /// A cut adds a launch, and saves nothing of the kernel's roofline.
  bool may_gain(const ScheduledPlan& plan, std::size_t index) {
    constexpr double far = 2;
    const Group& group = *plan.plan.entries[index].group;
    const std::optional<PricedChoice>& priced = plan.entries[index].priced;
    if (!priced || !group.schedule.tile.empty() || real(priced->cycles) < 2 * least_kernel_cycles(machine_.model()))
      return false;
    const auto [known, is_new] = is_far_.try_emplace(nodes_of(group));
    if (!is_new) return known->second;
    const Program& program = plan.plan.program;
    const Kernel& kernel = program.kernels[index == 0 ? 0 : plan.entries[index - 1].end_kernel];
    const KernelTotals totals = totals_of(program, kernel);
    const int64_t roofline = roofline_cycles(machine_.model(), *kernel.loops, totals,
                                             first_l2(plan.plan, program).residency(totals.traffic));
    return known->second = real(priced->cycles) > far * real(roofline);
  }

  /// Tries that cut of every kernel that may gain, all at once. Returns whether it kept any.
  bool cut_at(Seam seam, ScheduledPlan& best) try {
    struct Suspect {
      std::vector<int> ops;
      int64_t fused = 0;
      int64_t apart = 0;
    };
    std::vector<Suspect> suspects;
    std::map<int, std::size_t> suspect_of;
    Reasons trial = barred_;
    for (std::size_t index = 0; index < best.entries.size(); ++index) {
      const Group& group = *best.plan.entries[index].group;
      const std::vector<int> ops = ops_at(seam, group);
      if (ops.empty() || !tried_.emplace(nodes_of(group), ops).second || !may_gain(best, index)) continue;
      for (const int node : nodes_of(group)) suspect_of.emplace(node, suspects.size());
      for (const int node : ops) trial[node] = "";
      suspects.push_back({ops, best.entries[index].priced->cycles});
    }
    if (suspects.empty()) return false;
    // One kernel is what users expect, so the pieces must win clearly.
    constexpr double margin = 1.1;
    const auto least_gain = static_cast<int64_t>(real(suspects[0].fused) * (1 - 1 / margin));
    const auto tried = scheduled(fitting_plan(trial), suspects.size() == 1 ? best.cycles() - least_gain : INT64_MAX);
    if (!tried) return false;
    const ScheduledPlan& pieces = *tried;
    for (std::size_t index = 0; index < pieces.entries.size(); ++index) {
      const auto suspect = suspect_of.find(pieces.plan.entries[index].group->root().id);
      if (suspect != suspect_of.end() && pieces.entries[index].priced)
        suspects[suspect->second].apart += pieces.entries[index].priced->cycles;
    }
    Reasons kept = barred_;
    for (const auto& [ops, fused, apart] : suspects) {
      if (margin * real(apart) >= real(fused)) continue;
      for (const int node : ops)
        kept[node] =
            fmt::format("one kernel would be slower, at about {} against {}", counted(fused, "cycle"), grouped(apart));
    }
    if (kept == barred_) return false;
    Plan plan = fitting_plan(kept);
    require_global_memory(plan);
    ScheduledPlan next = scheduled(std::move(plan)).value();
    if (next.cycles() >= best.cycles()) return false;
    std::tie(best, barred_) = std::pair(std::move(next), kept);
    return true;
  } catch (const Error&) {
    return false;  // the pieces don't fit
  }

  const std::shared_ptr<const Graph>& graph_;
  std::vector<Schedule> schedules_;
  const Machine& machine_;
  const LowerOptions& options_;
  Reasons barred_;
  // Each of these is by a kernel's nodes.
  std::set<std::vector<int>> fitting_;
  std::map<std::vector<int>, bool> is_far_;
  std::set<std::pair<std::vector<int>, std::vector<int>>> tried_;
  std::map<std::pair<std::vector<int>, std::size_t>, PricedChoice> chosen_;
};

bool fuses_ops(const Plan::Entry& entry) {
  const Group& group = *entry.group;
  return std::ranges::any_of(group.members, [&](const Member& op) { return op.node->owner != group.root().owner; });
}

}  // namespace

int64_t ScheduledPlan::cycles() const {
  int64_t sum = 0;
  for (const Entry& entry : entries) sum += entry.priced ? entry.priced->cycles : 0;
  return sum;
}

L2 first_l2(const Plan& plan, const Program& program) {
  L2 l2(program);
  for (const Plan::Entry& entry : plan.entries) {
    if (program.cache == Cache::warm && entry.needs_kernel)
      l2.run(traffic_of(*entry.group, entry.group->tile_bytes(entry.group->root().space())));
  }
  return l2;
}

ScheduledPlan fuse_and_schedule(const std::shared_ptr<const Graph>& graph, const std::vector<Schedule>& schedules,
                                const Machine& machine, const LowerOptions& options) {
  ScheduledPlan fused = Cutter(graph, schedules, machine, options).run().value();
  if (std::ranges::none_of(fused.plan.entries, fuses_ops)) return fused;
  std::vector<Schedule> unfused = schedules;
  for (Schedule& schedule : unfused) schedule.fuse = false;
  // The prices of long kernels rest on a part of their tiles, so a close race is timed again in full.
  constexpr double close = 1.1;
  const auto rival = static_cast<int64_t>(close * real(fused.cycles()));
  try {
    std::optional<ScheduledPlan> apart = Cutter(graph, unfused, machine, options).run(rival);
    if (!apart || apart->cycles() > rival || exact_cycles(apart->plan.program) >= exact_cycles(fused.plan.program))
      return fused;
    for (Kernel& kernel : apart->plan.program.kernels) {
      const std::string_view turned_off = "fusion is turned off";
      for (std::size_t at = 0; (at = kernel.why_separate.find(turned_off)) != std::string::npos;)
        kernel.why_separate.replace(at, turned_off.size(), "one kernel would be slower");
    }
    return std::move(*apart);
  } catch (const Error&) {
    return fused;  // the ops don't fit one by one
  }
}

}  // namespace tilelab::internal
