// The parts of a model's report that its text, its JSON, its page and `import` share.
#pragma once

#include <tilelab/model.hpp>

namespace tilelab::internal {

/// A table with a row for each root cause of the nodes that are left out, the commonest first.
std::string left_out_text(std::span<const ModelNode> nodes);

/// The same causes as sentences, for a page.
std::vector<std::string> left_out_findings(std::span<const ModelNode> nodes);

/// What must stand beside a total, such as "77 nodes (75 MatMul, 2 Conv)". Empty if the report is complete.
std::string omission_text(const ModelReport& report);

/// A line for each of the first regions that can't be lowered, with its error.
std::string failed_regions_text(const ModelReport& report);

/// Sentences on the nodes' statuses, the share of layout changes, and no-ops.
std::vector<std::string> model_findings(const ModelReport& report);

/// The sum over all regions, each times its count.
inline double summed_us(const ModelReport& report, double RegionReport::*part) {
  double sum = 0;
  for (const RegionReport& region : report.regions) sum += region.*part * static_cast<double>(region.run.count);
  return sum;
}

}  // namespace tilelab::internal
