// Writes a model's page, its regions as a suite, and their CSV.
#include "model/model_files.hpp"

#include <fmt/core.h>

#include "html/run_page.hpp"
#include "model/model_report.hpp"
#include "report/csv_writer.hpp"
#include "support/files.hpp"
#include "tuning/tuned_file.hpp"

namespace tilelab::internal {
namespace {

void save_regions_page(const std::filesystem::path& path, const ModelReport& report,
                       const std::vector<const TimedRegion*>& regions) {
  RunPage page(path, regions.size(), report.name, model_findings(report));
  for (const TimedRegion* region : regions) page.add(region->program, region->report.run, region->report.ops);
  page.save(report.total_us());
}

void save_regions_suite(const std::filesystem::path& path, const std::string& name,
                        const std::vector<const TimedRegion*>& regions) {
  Json::array_t cases;
  for (const TimedRegion* region : regions)
    cases.push_back(
        standalone_experiment(*region->source, *region->experiment, region->report.run.tuning, path.parent_path()));
  write_file(path, pretty({{"name", name}, {"cases", std::move(cases)}}));
}

void save_regions_csv(const std::filesystem::path& path, const ModelReport& report) {
  const auto number = [](double value) { return fmt::format("{:.3f}", value); };
  OutputFile file(path);
  write_csv_row(file, {"region", "ops", "result", "count", "time_us", "total_us", "layout_us", "mixed_layout_us",
                       "kernels", "cycles", "graph_bound_cycles", "limit", "legal", "advice"});
  for (const RegionReport& region : report.regions) {
    const Report& run = region.run.report;
    write_csv_row(
        file, {region.run.name, region.ops, to_string(region.run.outputs.back().type), std::to_string(region.run.count),
               number(run.time_us), number(region.total_us()), number(region.layout_us), number(region.mixed_layout_us),
               std::to_string(run.kernels.size()), std::to_string(run.cycles), std::to_string(run.graph_bound_cycles),
               std::string(to_string(run.limit)), fmt::format("{}", run.legal()), run.advice});
  }
  file.commit();
}

}  // namespace

void write_model_files(const ModelReport& report, const std::vector<const TimedRegion*>& regions,
                       const ModelOptions& options) {
  if (!options.html.empty()) save_regions_page(options.html, report, regions);
  if (!options.save.empty()) save_regions_suite(options.save, report.name, regions);
  if (!options.csv.empty()) save_regions_csv(options.csv, report);
}

}  // namespace tilelab::internal
