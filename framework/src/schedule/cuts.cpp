// Fusion first takes all that it can. Ops are then kept out of a kernel that doesn't fit the UB, or that is far from
// its roofline and is faster in pieces, and the graph is cut again.
#include "schedule/cuts.hpp"

#include <fmt/core.h>

#include <numeric>
#include <set>
#include <utility>

#include "schedule/bound.hpp"
#include "schedule/seams.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "timing/roofline.hpp"
#include "timing/timer.hpp"

namespace tilelab::internal {
namespace {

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
std::vector<TensorTraffic> likely_traffic(const Group& group, int64_t otherwise) {
  std::vector<TensorTraffic> traffic;
  for (const auto& [node, tensor, type] : group.inputs) {
    const int64_t read = reads_all_of(group, node) ? type.logical_bytes() : std::min(type.logical_bytes(), otherwise);
    traffic.push_back({tensor, read, 0, read});
  }
  for (const int tensor : group.writes()) traffic.push_back({tensor, 0, group.type_of(tensor).logical_bytes(), 0});
  if (group.root().operation->in_place) traffic.back().written = group.root().space_type().logical_bytes();
  return traffic;
}

int64_t exact_cycles(const Program& program) {
  std::vector<KernelTotals> totals;
  for (const Kernel& kernel : program.kernels) totals.push_back({.traffic = traffic_of(*kernel.loops)});
  const std::vector<L2Hits> residency = l2_residency(program, totals);
  int64_t cycles = 0;
  for (std::size_t index = 0; index < totals.size(); ++index) {
    KernelTiming timing(program, program.kernels[index], totals[index], residency[index]);
    Timer(timing).time_walks(0, timing.kernel.loops->walks());
    cycles += timing.cycles();
  }
  return cycles;
}

bool fuses_ops(const Plan::Entry& entry) {
  const Group& group = *entry.group;
  return std::ranges::any_of(group.members, [&](const Member& op) { return op.node->owner != group.root().owner; });
}

/// A very long program packs the code of its short kernels, which would otherwise take most of the host's memory.
PricedChoice compacted(PricedChoice priced, const Program& program) {
  constexpr std::size_t many_kernels = 1000;
  constexpr int64_t few_tiles = 1000;
  std::shared_ptr<const Tiling>& tiling = priced.choice.tiling;
  if (program.kernels.size() >= many_kernels && tiling->grid().tiles() <= few_tiles) tiling = tiling->packed();
  return priced;
}

class Cutter {
 public:
  Cutter(const std::shared_ptr<const Graph>& graph, std::vector<Schedule> schedules, const Machine& machine,
         const LowerOptions& options)
      : graph_(graph), machine_(machine), seams_(graph, std::move(schedules), machine, options) {}

  /// Returns nothing once the plan is sure to take more than `rival` cycles.
  std::optional<ScheduledPlan> run(int64_t rival = INT64_MAX) {
    Plan plan = seams_.fitting_plan(barred_);
    claim_global_memory(plan);
    has_fused_ = std::ranges::any_of(plan.entries, fuses_ops);
    std::optional<ScheduledPlan> best = scheduled(std::move(plan), rival, true);
    // A cut is never undone, so the cuts that leave a norm whole are tried first.
    constexpr std::array order = {Seam::views, Seam::changes_of_shape, Seam::longest_rows, Seam::branches,
                                  Seam::every_op};
    for (std::size_t seam = 0; best && seam < order.size();) seam = cut_at(order[seam], *best) ? 0 : seam + 1;
    return best;
  }

  /// Whether the first plan put two of the user's ops in one kernel.
  bool has_fused() const { return has_fused_; }

 private:
  /// A kernel that an earlier plan had too keeps its schedule.
  PricedChoice priced(const std::shared_ptr<const Group>& group, const Setting& setting, bool wants_price) {
    const auto [known, is_new] = chosen_.try_emplace({nodes_of(*group), group->writes().size()});
    if (is_new || known->second.cycles == 0)
      return known->second = compacted(choose_schedule(group, setting, wants_price), setting.program);
    auto again = std::make_shared<Group>(*group);
    again->schedule = known->second.choice.schedule();
    return compacted({choose_schedule(again, setting).choice, known->second.cycles}, setting.program);
  }

  /// Nothing once the plan is sure to be slower than `rival`. A kernel that `may_be_cut` counts only with its roofline.
  std::optional<ScheduledPlan> scheduled(Plan plan, int64_t rival = INT64_MAX, bool may_be_cut = false) {
    ScheduledPlan result{graph_, std::move(plan)};
    Program& program = result.plan.program;
    const std::vector<Plan::Entry>& entries = result.plan.entries;
    L2 l2 = first_l2(result.plan, program);
    // By entry, the fewest cycles that the entry and all later entries take.
    std::vector<int64_t> least(entries.size() + 1);
    L2 probe = l2.branch();
    for (std::size_t index = 0; rival < INT64_MAX && index < entries.size(); ++index) {
      if (!entries[index].needs_kernel) continue;
      const std::vector<TensorTraffic> traffic = likely_traffic(*entries[index].group, 0);
      least[index] = roofline_cycles(machine_.model(), traffic, probe.residency(traffic),
                                     entries[index].group->product() ? Unit::cube : Unit::vector);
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
        const std::size_t next = result.entries.size();
        cycles += may_be_cut && entry.group->members.size() > 1 ? least[next - 1] - least[next] : chosen.cycles;
      }
      added.end_kernel = static_cast<int>(program.kernels.size());
    }
    return result;
  }

  /// A cut adds a launch, and saves nothing of the kernel's roofline.
  bool may_gain(const ScheduledPlan& plan, std::size_t index, const L2& l2) {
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
    const int64_t roofline = roofline_cycles(machine_.model(), *kernel.loops, totals, l2.residency(totals.traffic));
    return known->second = real(priced->cycles) > far * real(roofline);
  }

  /// Tries cutting at `seam` in every kernel that may gain, all at once. Returns whether any cut was kept.
  bool cut_at(Seam seam, ScheduledPlan& best) try {
    struct Suspect {
      std::vector<int> ops;
      int64_t fused = 0;
      int64_t apart = 0;
    };
    std::vector<Suspect> suspects;
    std::map<int, std::size_t> suspect_of;
    Reasons trial = barred_;
    const L2 l2 = first_l2(best.plan, best.plan.program);
    for (std::size_t index = 0; index < best.entries.size(); ++index) {
      const Group& group = *best.plan.entries[index].group;
      const std::vector<int> ops = seams_.ops_at(seam, group);
      if (ops.empty() || !tried_.emplace(nodes_of(group), ops).second || !may_gain(best, index, l2)) continue;
      for (const int node : nodes_of(group)) suspect_of.emplace(node, suspects.size());
      for (const int node : ops) trial[node] = "";
      suspects.push_back({ops, best.entries[index].priced->cycles});
    }
    if (suspects.empty()) return false;
    // One kernel is what users expect, so the pieces must win clearly.
    constexpr double margin = 1.1;
    const auto least_gain = static_cast<int64_t>(real(suspects[0].fused) * (1 - 1 / margin));
    const auto tried =
        scheduled(seams_.fitting_plan(trial), suspects.size() == 1 ? best.cycles() - least_gain : INT64_MAX);
    if (!tried) return false;
    const ScheduledPlan& pieces = *tried;
    for (std::size_t index = 0; index < pieces.entries.size(); ++index) {
      const auto suspect = suspect_of.find(pieces.plan.entries[index].group->root().id);
      if (suspect != suspect_of.end() && pieces.entries[index].priced)
        suspects[suspect->second].apart += pieces.entries[index].priced->cycles;
    }
    // A cut may also let ops fit together that didn't, which only the whole plan shows.
    if (suspects.size() == 1) suspects[0].apart = suspects[0].fused + pieces.cycles() - best.cycles();
    Reasons kept = barred_;
    for (const auto& [ops, fused, apart] : suspects) {
      if (margin * real(apart) >= real(fused)) continue;
      for (const int node : ops)
        kept[node] =
            fmt::format("one kernel would be slower, at about {} against {}", counted(fused, "cycle"), grouped(apart));
    }
    if (kept == barred_) return false;
    Plan plan = seams_.fitting_plan(kept);
    claim_global_memory(plan);
    ScheduledPlan next = scheduled(std::move(plan)).value();
    if (next.cycles() >= best.cycles()) return false;
    std::tie(best, barred_) = std::pair(std::move(next), kept);
    return true;
  } catch (const Error&) {
    return false;  // the pieces don't fit
  }

  const std::shared_ptr<const Graph>& graph_;
  const Machine& machine_;
  Seams seams_;
  bool has_fused_ = false;
  /// The cuts that were timed and kept. Those that the UB forces are found again for each plan.
  Reasons barred_;
  // The three caches below are keyed by a kernel's nodes.
  std::map<std::vector<int>, bool> is_far_;
  std::set<std::pair<std::vector<int>, std::vector<int>>> tried_;
  std::map<std::pair<std::vector<int>, std::size_t>, PricedChoice> chosen_;
};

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
      l2.run(likely_traffic(*entry.group, entry.group->tile_bytes(entry.group->root().space())));
  }
  l2.end_run();
  return l2;
}

ScheduledPlan fuse_and_schedule(const std::shared_ptr<const Graph>& graph, const std::vector<Schedule>& schedules,
                                const Machine& machine, const LowerOptions& options) {
  Cutter cutter(graph, schedules, machine, options);
  ScheduledPlan fused = cutter.run().value();
  if (!cutter.has_fused()) return fused;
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
      for (std::size_t at = 0; (at = kernel.why_separate.find(fusion_is_off)) != std::string::npos;)
        kernel.why_separate.replace(at, fusion_is_off.size(), "one kernel would be slower");
    }
    return std::move(*apart);
  } catch (const Error&) {
    return fused;  // the ops don't fit one by one
  }
}

}  // namespace tilelab::internal
