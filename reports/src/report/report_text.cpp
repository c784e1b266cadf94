// Reports of runs as text: a block for one case, or a table for several.
#include "report/report_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "report/legality.hpp"
#include "report/table.hpp"
#include "support/arithmetic.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

constexpr std::size_t max_kernel_rows = 12;
constexpr std::size_t max_violations_in_suite = 3;
constexpr auto right = Table::Align::right;

std::string explained(const Limit& limit) {
  constexpr std::array<std::string_view, 4> flows = {"loading tiles from global memory",
                                                     "storing tiles to global memory",
                                                     "moving tiles between the core's memories", "the vector unit"};
  return fmt::format("{}: {}", to_string(limit),
                     limit == Limit::launch   ? "starting the cores"
                     : limit == Limit::memory ? "the bandwidth that all cores share"
                     : limit.pipe == Pipe::M  ? "the cube"
                                              : flows[static_cast<std::size_t>(limit.pipe.flow())]);
}

std::string roofline_share(int64_t bound_cycles, int64_t cycles) {
  return bound_cycles == 0 ? "-" : percent_of(real(bound_cycles), real(cycles));
}

/// The graph's bound comes first, since the kernels' bound hides the cost of the tensors that pass between kernels.
std::string roofline_text(const Report& run) {
  const std::string share = roofline_share(run.graph_bound_cycles, run.cycles);
  if (run.graph_bound_cycles == run.bound_cycles)
    return fmt::format("{} (no schedule beats {} cycles)", share, grouped(run.bound_cycles));
  return fmt::format(
      "{} of the graph's (no cut into kernels beats {} cycles), {} of its kernels' (no schedule beats {})", share,
      grouped(run.graph_bound_cycles), roofline_share(run.bound_cycles, run.cycles), grouped(run.bound_cycles));
}

std::string microseconds(double time_us) { return fmt::format("{:.2f} µs", time_us); }

std::string_view verdict(const OutputReport& output) {
  if (output.mismatch) return "MISMATCH";
  return output.verified ? "verified" : "not checked";
}

bool all_verified(const CaseReport& report) {
  return report.status == Status::ok && std::ranges::all_of(report.outputs, &OutputReport::verified);
}

std::string_view verdict(const CaseReport& report) {
  if (!report.ran()) return report.status == Status::fault ? "FAULT" : "ERROR";
  if (report.status == Status::mismatch) return "MISMATCH";
  return all_verified(report) ? "verified" : "not checked";
}

/// The `count` slowest kernels, in the order that they run.
std::vector<const KernelReport*> shown_kernels(const Report& report, int64_t count) {
  std::vector<const KernelReport*> kernels;
  for (const int index : slowest_kernels(report, count)) kernels.push_back(&report.kernels[index]);
  std::ranges::sort(kernels);
  return kernels;
}

std::string cores_text(const KernelReport& kernel) {
  return grouped(kernel.cores) + (kernel.unit == Unit::vector ? "" : fmt::format(" {}", to_string(kernel.unit)));
}

std::string product_text(const KernelReport& kernel) {
  if (kernel.l1_depth == 0) return {};
  return fmt::format("{} loads {} into L1 at a time{}, and reads each byte {:.1f} times.", quote(kernel.ops.back()),
                     counted(kernel.l1_depth, "step"),
                     kernel.split_k > 1 ? fmt::format(", splits K {} ways", kernel.split_k) : "", kernel.reloads);
}

std::string kernels_text(const Report& report) {
  if (report.kernels.empty()) return {};
  Table table({{"kernel"},
               {"tile"},
               {"tiles", right},
               {"cores", right},
               {"buffers", right},
               {"UB", right},
               {"cycles", right},
               {"limit"},
               {"roofline", right}});
  for (const KernelReport* kernel : shown_kernels(report, max_kernel_rows)) {
    table.add({kernel_label(*kernel), kernel->tiles > 0 ? to_string(kernel->tile) : "-",
               kernel->tiles > 0 ? grouped(kernel->tiles) : "-", cores_text(*kernel), grouped(kernel->buffers),
               kernel->unit == Unit::cube ? "-" : byte_size(kernel->ub_peak_bytes), grouped(kernel->cycles),
               std::string(to_string(kernel->limit)), roofline_share(kernel->bound_cycles, kernel->cycles)});
  }
  std::string text = fmt::format("\n{}", table.text("  "));
  if (report.kernels.size() > max_kernel_rows) {
    text += fmt::format("  These are the {} slowest of {} kernels; the JSON report has them all.\n", max_kernel_rows,
                        grouped(std::ssize(report.kernels)));
  }
  for (const KernelReport* kernel : shown_kernels(report, max_kernel_rows)) {
    for (const std::string& sentence : {product_text(*kernel), kernel->folded, kernel->why_separate}) {
      if (!sentence.empty()) text += fmt::format("  {}\n", printable(sentence));
    }
  }
  return text;
}

/// How each kernel's critical core spends its cycles: on every pipe for a lone kernel, or else on the busiest pipe.
std::string breakdown_text(const Report& report) {
  if (report.kernels.empty()) return {};
  Table table({{"kernel"},
               {"core", right},
               {"pipe"},
               {"launch", right},
               {"busy", right},
               {"wait: data", right},
               {"buffer", right},
               {"memory", right},
               {"idle", right}});
  for (const KernelReport* kernel : shown_kernels(report, max_kernel_rows)) {
    for (const Pipe pipe : kernel->pipes) {
      if (report.kernels.size() > 1 && pipe != kernel->critical_pipe) continue;
      const Breakdown& times = kernel->breakdown[pipe];
      const bool shares_name = kernel->unit == Unit::mixed && pipe == Pipe::MTE2_L1;
      table.add({kernel_label(*kernel), grouped(kernel->critical_core), to_string(pipe) + (shares_name ? " to L1" : ""),
                 grouped(times.launch), grouped(times.busy), grouped(times.wait_data), grouped(times.wait_buffer),
                 grouped(times.wait_memory), grouped(times.idle)});
    }
  }
  return fmt::format("\n  Cycles of the core that finishes last:\n{}", table.text("  "));
}

std::string cut_short_text(std::span<const CaseReport> reports) {
  const int64_t count =
      std::ranges::count_if(reports, [](const CaseReport& one) { return one.tuning && !one.tuning->complete; });
  if (count == 0) return {};
  return fmt::format("{} ended before every schedule was ruled out. To search for longer, give {} in seconds.\n",
                     reports.size() == 1 ? "  The search" : "The search of " + counted(count, "case"),
                     option_name("budget"));
}

/// After tuning, advice on the schedule would suggest what the search has already tried.
std::string conclusion(const CaseReport& report) {
  const Report& run = report.report;
  if (run.kernels.empty()) return {};
  if (const auto& tuning = report.tuning) {
    return fmt::format(
        "\n  The best of {} ({} timed). The default schedule takes {} cycles.\n"
        "  It is {} ({}) above {}. {}\n{}",
        counted(tuning->candidates, "schedule"), grouped(tuning->timed), grouped(tuning->default_cycles),
        counted(run.cycles - run.bound_cycles, "cycle"),
        percent_of(real(run.cycles - run.bound_cycles), real(run.bound_cycles)),
        run.bound_cycles == run.graph_bound_cycles ? "the roofline" : "the roofline of its kernels", tuning->gap_reason,
        cut_short_text({&report, 1}));
  }
  return fmt::format("\n  {}\n", advice_text(run));
}

std::string case_block(const CaseReport& report) {
  const Report& run = report.report;
  Table table = Table::plain(2);
  table.add({"time", fmt::format("{}, {} cycles", microseconds(run.time_us), grouped(run.cycles))});
  if (report.count > 1)
    table.add({"count", fmt::format("{}, so {} in all", grouped(report.count), microseconds(total_us({&report, 1})))});
  if (run.cycles > 0) {
    table.add({"limit", std::string(explained(run.limit))});
    table.add({"roofline", roofline_text(run)});
  }
  table.add({"traffic", fmt::format("{} read, {} written, at {:.{}f} GB/s", byte_size(run.bytes_read),
                                    byte_size(run.bytes_written), run.gb_per_s, run.gb_per_s < 10 ? 2 : 0)});
  if (run.busy_cycles[Pipe::V] > 0) table.add({"vector", percent_of(run.lanes_used) + " of the lanes used"});
  if (run.macs > 0)
    table.add({"products", fmt::format("{} multiplications, at {:.3g} TFLOP/s", grouped(run.macs),
                                       2e-6 * real(run.macs) / run.time_us)});
  if (run.cycles > 0)
    table.add({"assumed", percent_of(run.assumed_share) + " of the cycles rest on assumed parameters"});
  table.add({"micro-ops", micro_op_counts(run)});
  table.add({"chip", std::string(legality(run))});
  for (const OutputReport& output : report.outputs) {
    table.add({"output", fmt::format("{}: {}, {}", output.name, to_string(output.type), verdict(output)) +
                             (output.verified && !output.expected.empty() ? ", matches " + output.expected : "")});
  }
  return fmt::format("{} on {}, {} cache\n", printable(report.name), printable(report.machine),
                     to_string(report.cache)) +
         table.text("  ") + kernels_text(run) + breakdown_text(run) + conclusion(report) +
         violations_text(shortened(report.name), run) + findings_text(report);
}

/// The tile and cores are those of the case's slowest kernel.
std::vector<std::string> suite_row(const CaseReport& report) {
  const std::string name = shortened(report.name);
  const std::string outcome(verdict(report));
  if (!report.ran()) return {name, "-", "-", "-", "-", "-", "-", "-", outcome};
  const Report& run = report.report;
  const std::string shape = report.outputs.empty() ? "-" : to_string(report.outputs.front().type.shape());
  if (run.kernels.empty()) return {name, shape, "-", "-", "-", microseconds(run.time_us), "-", "-", outcome};
  const KernelReport& kernel = *shown_kernels(run, 1).front();
  return {name,
          shape,
          to_string(kernel.tile),
          grouped(kernel.cores),
          grouped(kernel.buffers),
          microseconds(run.time_us),
          std::string(to_string(run.limit)),
          roofline_share(run.graph_bound_cycles, run.cycles),
          outcome};
}

bool has_counts(std::span<const CaseReport> reports) {
  return std::ranges::any_of(reports, [](const CaseReport& report) { return report.count > 1; });
}

/// "; 41 legal, 1 ILLEGAL", of the cases that ran.
std::string legal_counts(std::span<const CaseReport> reports) {
  const int64_t ran = std::ranges::count_if(reports, &CaseReport::ran);
  const int64_t illegal = std::ranges::count_if(reports, [](const CaseReport& one) { return !one.report.legal(); });
  if (ran == 0) return {};
  return fmt::format("; {} legal{}", grouped(ran - illegal), illegal > 0 ? ", " + grouped(illegal) + " ILLEGAL" : "");
}

std::string closing_line(std::span<const CaseReport> reports) {
  std::map<std::string_view, int64_t, std::greater<>> counts;  // "verified" sorts first
  std::set<std::string> machines;
  for (const CaseReport& report : reports) {
    ++counts[verdict(report)];
    if (report.ran()) machines.insert(shortened(report.machine));
  }
  std::vector<std::string> parts;
  for (const auto& [outcome, count] : counts) parts.push_back(fmt::format("{} {}", grouped(count), outcome));
  const std::string summary =
      fmt::format("{}: {}{}.", counted(std::ssize(reports), "case"), joined(parts), legal_counts(reports));
  if (machines.empty()) return summary + "\n";
  return fmt::format("{} {} in all{}, on {}.\n", summary, microseconds(total_us(reports)),
                     has_counts(reports) ? " (each case times its count)" : "",
                     joined({machines.begin(), machines.end()}));
}

std::string tuning_line(std::span<const CaseReport> reports) {
  std::vector<double> ratios;
  double log_sum = 0;
  for (const CaseReport& report : reports) {
    if (!report.tuning || report.report.cycles == 0) continue;
    log_sum += std::log(ratios.emplace_back(real(report.tuning->default_cycles) / real(report.report.cycles)));
  }
  if (ratios.empty()) return {};
  return fmt::format(
      "The default schedule takes {:.3f} times the tuned cycles (geometric mean), and {:.3f} at worst.\n",
      std::exp(log_sum / real(std::ssize(ratios))), std::ranges::max(ratios));
}

std::string suite_table(std::span<const CaseReport> reports) {
  std::vector<Table::Column> columns = {{"case"},           {"result"},      {"tile"},  {"cores", right},
                                        {"buffers", right}, {"time", right}, {"limit"}, {"roofline", right},
                                        {"check"},          {"chip"}};
  const bool shows_counts = has_counts(reports);
  if (shows_counts) columns.insert(columns.begin() + 1, {"count", right});
  Table table(columns);
  std::string findings;
  for (const CaseReport& report : reports) {
    std::vector<std::string> row = suite_row(report);
    row.emplace_back(report.ran() ? legality(report.report) : "-");
    if (shows_counts) row.insert(row.begin() + 1, grouped(report.count));
    table.add(row);
    findings += violations_text(shortened(report.name), report.report, max_violations_in_suite) + findings_text(report);
  }
  return table.text() + findings + "\n" + closing_line(reports) + tuning_line(reports) + cut_short_text(reports);
}

}  // namespace

std::string kernel_label(const KernelReport& kernel) {
  if (kernel.ops.empty()) return "-";
  const std::string last = shortened(kernel.ops.back());
  return kernel.ops.size() == 1 ? last : fmt::format("{} ({} ops)", last, kernel.ops.size());
}

std::vector<int> slowest_kernels(const Report& report, int64_t most) {
  std::vector<int> order(report.kernels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int index) { return report.kernels[index].cycles; });
  order.resize(std::min(std::ssize(order), most));
  return order;
}

std::string advice_text(const Report& run) {
  if (run.kernels.empty()) return {};
  const KernelReport& kernel = *shown_kernels(run, 1).front();
  const bool is_alone = run.kernels.size() == 1;
  const std::string own = roofline_share(kernel.bound_cycles, kernel.cycles);
  const std::string whole = roofline_share(run.graph_bound_cycles, run.cycles);
  if (own == whole)
    return is_alone ? run.advice : fmt::format("{}, the slowest kernel: {}", kernel_label(kernel), run.advice);
  return fmt::format("{} is at {} of its own roofline (the {} is of the graph's). {}",
                     is_alone ? "The kernel" : kernel_label(kernel) + ", the slowest kernel,", own, whole, run.advice);
}

std::string micro_op_counts(const Figures& figures) {
  std::vector<std::string> counts;
  for (const auto& [opcode, count] : figures.micro_ops) {
    counts.push_back(fmt::format("{} {}", grouped(count), to_string(opcode)));
  }
  return counts.empty() ? "none" : joined(counts);
}

}  // namespace internal

std::string to_text(std::span<const CaseReport> reports) {
  if (reports.size() > 1) return internal::suite_table(reports);
  return !reports.empty() && reports.front().ran() ? internal::case_block(reports.front()) : "";
}

}  // namespace tilelab
