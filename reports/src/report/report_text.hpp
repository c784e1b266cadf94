// Reports of runs as text: a block for one case, or a table for several.
#pragma once

#include <string>
#include <tilelab/case_report.hpp>

namespace tilelab::internal {

/// The name of the kernel's last op, and how many ops the kernel has.
std::string kernel_label(const KernelReport& kernel);

/// Indices into `Report::kernels`, the slowest first.
std::vector<int> slowest_kernels(const Report& report, int64_t most);

/// The run's advice, and the kernel that it is about. That kernel's own roofline may be far from the graph's.
std::string advice_text(const Report& run);

/// A case's mismatches and explained elements, each after a blank line.
std::string findings_text(const CaseReport& report);

/// "24 COPY_IN, 24 COPY_OUT, 3 PAD", or "none".
std::string micro_op_counts(const Figures& figures);

}  // namespace tilelab::internal
