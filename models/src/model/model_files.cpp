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
                       const std::vector<TimedRegion>& regions, std::span<const ModelReport> earlier) {
  std::vector<std::string> findings;
  for (const NamedTime& saving : report.savings) findings.push_back(saving_text(saving, report));
  std::ranges::move(model_findings(report), std::back_inserter(findings));
  std::ranges::move(left_out_findings(report.nodes), std::back_inserter(findings));
  for (const std::string& note : report.notes) findings.push_back("Note: " + note);
  RunPage page(path, regions.size(), report.name, std::move(findings));
  for (const TimedRegion& region : regions) page.add(region.program, region.report.run, region.report.ops);
  page.save(report.total_us(), failed_regions_text(report), omission_text(report), step_json(report, earlier));
}

void save_regions_suite(const std::filesystem::path& path, const std::string& name,
                        const std::vector<TimedRegion>& regions) {
  Json::array_t cases;
  // A failed region is saved too, so that the suite's total doesn't hide it either.
  for (const TimedRegion& region : regions)
    write_settings(cases.emplace_back(region.source->json()), region.experiment, region.report.run.tuning);
  write_file(path, pretty({{"name", name}, {"cases", std::move(cases)}}));
}

/// A failed region's cells are blank, since a 0 would pass for its time.
std::vector<CsvCell> figure_cells(const RegionReport& region) {
  const auto number = [](double value) { return fmt::format("{:.3f}", value); };
  const Report& run = region.run.report;
  std::vector<CsvCell> cells = {number(run.time_us),
                                number(region.total_us()),
                                number(region.layout_us),
                                number(region.mixed_layout_us),
                                std::ssize(run.kernels),
                                run.cycles,
                                run.graph_bound_cycles,
                                std::string(to_string(run.limit)),
                                fmt::format("{}", run.legal()),
                                run.advice};
  if (!region.run.ran()) std::ranges::fill(cells, CsvCell(""));
  return cells;
}

void save_regions_csv(const std::filesystem::path& path, const ModelReport& report,
                      const std::vector<TimedRegion>& regions) {
  const std::string left_out = omission_text(report);
  OutputFile file(path);
  write_csv_row(file,
                {"region", "ops", "result", "count", "time_us", "total_us", "layout_us", "mixed_layout_us", "kernels",
                 "cycles", "graph_bound_cycles", "limit", "legal", "advice", "error", "complete", "left_out"});
  for (const TimedRegion& region : regions) {
    const CaseReport& run = region.report.run;
    std::vector<CsvCell> cells = {run.name, region.report.ops, run.ran() ? to_string(run.outputs.back().type) : "",
                                  run.count};
    std::ranges::move(figure_cells(region.report), std::back_inserter(cells));
    cells.insert(cells.end(), {run.error, fmt::format("{}", left_out.empty()), left_out});
    write_csv_row(file, cells);
  }
  file.commit();
}

}  // namespace

void write_model_files(const ModelReport& report, const std::vector<TimedRegion>& regions, const ModelOptions& options,
                       std::span<const ModelReport> earlier) {
  if (!options.html.empty()) save_regions_page(options.html, report, regions, earlier);
  if (!options.save.empty()) save_regions_suite(options.save, report.name, regions);
  if (!options.csv.empty()) save_regions_csv(options.csv, report, regions);
}

}  // namespace tilelab::internal
