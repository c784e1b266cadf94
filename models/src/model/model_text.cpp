// A model's report as one screen of text.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "model/model_report.hpp"
#include "report/report_text.hpp"
#include "report/table.hpp"
#include "support/arithmetic.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

constexpr std::size_t most_region_rows = 10;
constexpr std::size_t most_advised = 3;
constexpr std::size_t most_causes = 8;

using NodeGroup = std::pair<std::string, std::vector<const ModelNode*>>;

/// Groups the nodes by `key`, the largest group first. Nodes with an empty key are skipped.
std::vector<NodeGroup> group_nodes(const std::vector<const ModelNode*>& nodes,
                                   const std::function<std::string(const ModelNode&)>& key) {
  std::map<std::string, std::vector<const ModelNode*>> by_key;
  for (const ModelNode* node : nodes) by_key[key(*node)].push_back(node);
  by_key.erase("");
  std::vector<NodeGroup> groups(by_key.begin(), by_key.end());
  std::ranges::stable_sort(groups, std::greater(), [](const NodeGroup& group) { return group.second.size(); });
  return groups;
}

std::vector<const ModelNode*> with_status(std::span<const ModelNode> nodes, NodeStatus status) {
  std::vector<const ModelNode*> chosen;
  for (const ModelNode& node : nodes) {
    if (node.status == status) chosen.push_back(&node);
  }
  return chosen;
}

/// "75 MatMul, 1 Conv"
std::string op_counts(const std::vector<const ModelNode*>& nodes) {
  constexpr std::size_t most = 6;
  const std::vector<NodeGroup> groups = group_nodes(nodes, &ModelNode::op);
  std::vector<std::string> counts;
  for (const auto& [op, members] : std::span(groups).first(std::min(most, groups.size())))
    counts.push_back(fmt::format("{} {}", grouped(std::ssize(members)), shortened(op)));
  if (groups.size() > most) counts.push_back("and " + counted(std::ssize(groups) - most, "other op"));
  return joined(counts);
}

std::vector<NodeGroup> left_out_causes(std::span<const ModelNode> nodes) {
  return group_nodes(with_status(nodes, NodeStatus::left_out),
                     [](const ModelNode& node) { return node.cause.empty() ? node.reason : node.cause; });
}

/// Describes a single node by its name, and several nodes by their ops.
std::string members_text(const std::vector<const ModelNode*>& members) {
  if (members.size() > 1) return op_counts(members);
  return fmt::format("{} {}", shortened(members[0]->op), quote(members[0]->name));
}

std::string rarer_causes_text(std::size_t count) {
  return fmt::format("And {}; the JSON report has each node.", counted(static_cast<int64_t>(count), "rarer cause"));
}

int64_t occurrences(const std::vector<RegionReport>& regions) {
  int64_t count = 0;
  for (const RegionReport& region : regions) count += region.run.count;
  return count;
}

std::string layout_finding(const ModelReport& report) {
  const double alone = summed_us(report, &RegionReport::layout_us);
  const double mixed = summed_us(report, &RegionReport::mixed_layout_us);
  return fmt::format(
      "Pads and layout changes: {} of the time ({:.1f} µs) is kernels that do nothing else, and {} is kernels that "
      "also compute.",
      percent_of(alone, report.total_us()), alone, percent_of(mixed, report.total_us()));
}

std::string memory_finding(const ModelReport& report) {
  const MemoryUse peak = report.peak_memory();
  return fmt::format(
      "Memory peaks at {}, in {}; weights and inputs take {}.{}", byte_size(peak.bytes),
      quote(report.nodes[peak.node].name), byte_size(report.resident_bytes),
      report.fits() ? "" : fmt::format(" It DOESN'T FIT the machine's {}.", byte_size(report.machine_bytes)));
}

std::string shares_text(std::span<const NamedTime> parts, double total_us) {
  constexpr std::size_t most = 4;
  std::vector<std::string> shares;
  for (const NamedTime& part : parts.first(std::min(most, parts.size()))) {
    if (part.time_us > 0)
      shares.push_back(fmt::format("{} {}", shortened(part.name), percent_of(part.time_us, total_us)));
  }
  return joined(shares);
}

std::string split_text(const ModelReport& report) {
  std::vector<NamedTime> units;
  units.reserve(all_units.size());
  for (const Unit unit : all_units) units.push_back({std::string(to_string(unit)), report.total_us(unit)});
  std::string text = fmt::format("  By unit: {}.\n  By module: {}.\n", shares_text(units, report.total_us()),
                                 shares_text(report.by_module, report.total_us()));
  if (report.regions.front().run.tuning)
    text += fmt::format("  Tuning took it from {:.1f} to {:.1f} µs.\n", report.default_us(), report.total_us());
  return text;
}

/// Breaks long lines at spaces, and indents the continuation lines.
std::string wrapped_lines(std::string text) {
  constexpr std::size_t width = 120;
  constexpr std::string_view carried = "\n      ";
  for (std::size_t start = 0; start < text.size(); start = text.find('\n', start) + 1) {
    if (text.find('\n', start) - start <= width) continue;
    const std::size_t space = text.rfind(' ', start + width);
    if (space != std::string::npos && space > start + carried.size()) text.replace(space, 1, carried);
  }
  return text;
}

/// Keeps a name's end, which tells most. It cuts before a word, since a word's tail or a bare number says nothing.
std::string clipped_name(const std::string& name) {
  constexpr std::size_t width = 32;
  if (name.size() <= width) return name;
  const std::size_t first = name.size() + 3 - width;
  for (std::size_t start = first; start < name.size(); ++start) {
    if (name[start - 1] == '_' && std::isalpha(static_cast<unsigned char>(name[start])) != 0)
      return "..." + name.substr(start);
  }
  return "..." + name.substr(first);
}

/// The first ops that fit, and at least one.
std::string clipped_ops(const std::string& ops) {
  constexpr std::size_t width = 24;
  const std::size_t first_end = ops.find(", ");
  if (ops.size() <= width || first_end == std::string::npos) return ops;
  return ops.substr(0, ops.rfind(", ", std::max(first_end, width - 5))) + ", ...";
}

std::string tuned_advice(const Report& run, const Tuning& tuning) {
  if (run.bound_cycles == run.graph_bound_cycles) return tuning.gap_reason;
  return fmt::format("It is at {} of its kernels' roofline (the {} is of the graph's).{}{}",
                     percent_of(real(run.bound_cycles), real(run.cycles)),
                     percent_of(real(run.graph_bound_cycles), real(run.cycles)), tuning.gap_reason.empty() ? "" : " ",
                     tuning.gap_reason);
}

std::string regions_text(const ModelReport& report) {
  constexpr auto number = Table::Align::right;
  Table table({{"", number},
               {"region"},
               {"ops"},
               {"result"},
               {"count", number},
               {"total µs", number},
               {"share", number},
               {"roofline", number}});
  std::string advice;
  double rest_us = report.total_us();
  for (std::size_t rank = 0; rank < std::min(most_region_rows, report.regions.size()); ++rank) {
    const RegionReport& region = report.regions[rank];
    const Report& run = region.run.report;
    table.add({std::to_string(rank + 1), clipped_name(region.run.name), clipped_ops(region.ops),
               to_string(region.run.outputs.back().type.shape()), grouped(region.run.count),
               fmt::format("{:.1f}", region.total_us()), percent_of(region.total_us(), report.total_us()),
               percent_of(real(run.graph_bound_cycles), real(run.cycles))});
    rest_us -= region.total_us();
    if (rank >= most_advised) continue;
    const std::string tip = region.run.tuning ? tuned_advice(run, *region.run.tuning) : advice_text(run);
    const std::string place =
        region.source.empty() ? ""
                              : fmt::format("At {}. ", shortened(region.source.substr(region.source.rfind('/') + 1)));
    if (!tip.empty()) advice += fmt::format("  {}: {}{}\n", rank + 1, place, tip);
    const auto cut =
        std::ranges::find_if(run.kernels, [](const KernelReport& kernel) { return !kernel.why_separate.empty(); });
    if (cut != run.kernels.end())
      advice += fmt::format("     It takes {} kernels. {}\n", run.kernels.size(), cut->why_separate);
  }
  std::string text = "\n" + table.text("  ");
  if (report.regions.size() > most_region_rows) {
    text += fmt::format("  The other {} take {:.1f} µs; {} has them all.\n",
                        grouped(std::ssize(report.regions) - most_region_rows), rest_us, option_name("csv"));
  }
  return text + "\n" + advice;
}

}  // namespace

std::string left_out_text(std::span<const ModelNode> nodes) {
  const std::vector<NodeGroup> causes = left_out_causes(nodes);
  if (causes.empty()) return {};
  Table table({{"left out", Table::Align::right}, {"ops"}, {"cause"}});
  for (const auto& [cause, members] : std::span(causes).first(std::min(most_causes, causes.size())))
    table.add({grouped(std::ssize(members)), members_text(members), cause});
  std::string text = table.text("  ");
  if (causes.size() > most_causes) text += fmt::format("  {}\n", rarer_causes_text(causes.size() - most_causes));
  return text;
}

std::vector<std::string> left_out_findings(std::span<const ModelNode> nodes) {
  const std::vector<NodeGroup> causes = left_out_causes(nodes);
  std::vector<std::string> findings;
  for (const auto& [cause, members] : std::span(causes).first(std::min(most_causes, causes.size())))
    findings.push_back(fmt::format("Left out, {}: {}", members_text(members), cause));
  if (causes.size() > most_causes) findings.push_back(rarer_causes_text(causes.size() - most_causes));
  return findings;
}

std::string omission_text(const ModelReport& report) {
  const std::vector<const ModelNode*> nodes = with_status(report.nodes, NodeStatus::left_out);
  if (nodes.empty()) return {};
  return fmt::format("{} ({})", counted(std::ssize(nodes), "node"), op_counts(nodes));
}

std::string failed_regions_text(const ModelReport& report) {
  const std::span<const RegionReport> failed = report.failed_regions;
  if (failed.empty()) return {};
  std::string text = fmt::format("{} can't be lowered, so the total is too low:\n",
                                 counted(occurrences(report.failed_regions), "region"));
  for (const RegionReport& region : failed.first(std::min(most_region_rows, failed.size())))
    text += fmt::format("  {} ({}): {}\n", clipped_name(region.run.name), counted(region.run.count, "time"),
                        printable(region.run.error));
  if (failed.size() > most_region_rows)
    text += fmt::format("  And {} more; the JSON report has each.\n", failed.size() - most_region_rows);
  return text;
}

std::vector<std::string> model_findings(const ModelReport& report) {
  const auto count = [&](NodeStatus status) {
    return grouped(std::ranges::count(report.nodes, status, &ModelNode::status));
  };
  std::vector<std::string> findings = {
      fmt::format("{}: {} timed, {} free, {} constant, and {} left out, whose time is not in the total.",
                  counted(std::ssize(report.nodes), "node"), count(NodeStatus::timed), count(NodeStatus::free),
                  count(NodeStatus::constant), count(NodeStatus::left_out))};
  if (!report.regions.empty()) findings.push_back(layout_finding(report));
  if (!report.memory.empty()) findings.insert(findings.begin(), memory_finding(report));
  std::vector<std::string> no_ops;
  for (const auto& [reason, members] : group_nodes(with_status(report.nodes, NodeStatus::free), &ModelNode::reason))
    no_ops.push_back(fmt::format("{} ({})", op_counts(members), reason));
  if (!no_ops.empty()) findings.push_back(fmt::format("No-ops, which could be removed: {}.", joined(no_ops, "; ")));
  const auto is_illegal = [](const RegionReport& region) { return !region.run.report.legal(); };
  if (const auto first = std::ranges::find_if(report.regions, is_illegal); first != report.regions.end()) {
    findings.push_back(fmt::format("The chip couldn't run {} as scheduled. The dearest is {}: {}",
                                   counted(std::ranges::count_if(report.regions, is_illegal), "region"),
                                   first->run.name, printable(first->run.report.violations.front())));
  }
  return findings;
}

std::string saving_text(const NamedTime& saving, const ModelReport& report) {
  return fmt::format("Save {:.1f} µs ({}): {}", saving.time_us, percent_of(saving.time_us, report.total_us()),
                     saving.name);
}

std::string symbols_text(const Bindings& symbols) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : symbols) parts.push_back(fmt::format("{}={}", shortened(name), value));
  return joined(parts);
}

}  // namespace internal

std::string to_text(const ModelReport& report) {
  using namespace internal;
  std::string text = fmt::format("{}: no node is timed", printable(report.name));
  if (!report.regions.empty()) {
    const CaseReport& any = report.regions.front().run;
    text = fmt::format("{} on {}, {} cache: {:.1f} µs in {}, {} distinct", printable(report.name),
                       printable(any.machine), to_string(any.cache), report.total_us(),
                       counted(occurrences(report.regions), "region"), grouped(std::ssize(report.regions)));
  }
  text += report.complete() ? "\n" : fmt::format("; incomplete, without {}\n", omission_text(report));
  text += failed_regions_text(report);
  for (const NamedTime& saving : report.savings) text += fmt::format("  {}\n", saving_text(saving, report));
  if (!report.regions.empty()) text += (report.savings.empty() ? "" : "\n") + split_text(report);
  for (const std::string& finding : model_findings(report)) text += fmt::format("  {}\n", finding);
  if (!report.regions.empty()) text += regions_text(report);
  if (const std::string left_out = left_out_text(report.nodes); !left_out.empty()) text += "\n" + left_out;
  for (const std::string& note : report.notes) text += fmt::format("note: {}\n", note);
  return wrapped_lines(text);
}

std::string to_text(const std::vector<ModelReport>& sizes) {
  using namespace internal;
  constexpr auto number = Table::Align::right;
  Table table({{"size"},
               {"total µs", number},
               {"untuned", number},
               {"cube", number},
               {"mixed", number},
               {"vector", number},
               {"peak memory", number},
               {""}});
  for (const ModelReport& report : sizes) {
    const auto part = [&](Unit unit) { return percent_of(report.total_us(unit), report.total_us()); };
    const bool is_tuned = !report.regions.empty() && report.regions.front().run.tuning;
    std::vector<std::string> remarks;
    if (!report.fits()) remarks.emplace_back("doesn't fit");
    if (!report.complete()) remarks.push_back("incomplete, without " + omission_text(report));
    table.add({symbols_text(report.symbols), fmt::format("{:.1f}", report.total_us()),
               is_tuned ? fmt::format("{:.1f}", report.default_us()) : "-", part(Unit::cube), part(Unit::mixed),
               part(Unit::vector), byte_size(report.peak_memory().bytes), joined(remarks, "; ")});
  }
  if (sizes.empty()) return {};
  std::string text =
      fmt::format("{} at {}\n{}", printable(sizes[0].name), counted(std::ssize(sizes), "size"), table.text("  "));
  for (const std::string& note : sizes[0].notes) text += fmt::format("note: {}\n", note);
  return wrapped_lines(text);
}

}  // namespace tilelab
