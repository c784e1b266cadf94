// The parts of a model's report that its text, its JSON, its page and `import` share.
#pragma once

#include <tilelab/model.hpp>

#include "support/json.hpp"

namespace tilelab::internal {

/// A table with a row for each root cause of the nodes that are left out, the commonest first.
std::string left_out_text(std::span<const ModelNode> nodes);

/// The same causes as sentences, for a page.
std::vector<std::string> left_out_findings(std::span<const ModelNode> nodes);

/// What a total leaves out, such as "77 nodes (75 MatMul, 2 Conv)". Empty if the report is complete.
std::string omission_text(const ModelReport& report);

/// A line for each of the first regions that can't be lowered, with its error.
std::string failed_regions_text(const ModelReport& report);

/// Sentences on the nodes' statuses, the memory, layout changes, no-ops and illegal regions.
std::vector<std::string> model_findings(const ModelReport& report);

/// "Saves 12.0 µs (4%): ..."
std::string saving_text(const NamedTime& saving, const ModelReport& report);
/// "seq=128, batch=2"
std::string symbols_text(const Bindings& symbols);
/// What a model's page draws: the time by unit and by module, the memory, and the totals of all sizes.
Json step_json(const ModelReport& report, std::span<const ModelReport> earlier);

inline constexpr std::array all_units = {Unit::cube, Unit::mixed, Unit::vector};

/// The sum of `part` over all regions, each weighted by its count.
inline double summed_us(const ModelReport& report, double RegionReport::*part) {
  double sum = 0;
  for (const RegionReport& region : report.regions) sum += region.*part * static_cast<double>(region.run.count);
  return sum;
}

}  // namespace tilelab::internal
