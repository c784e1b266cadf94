// A sweep as CSV, with a row for each point.
#include <fmt/core.h>

#include <set>

#include "report/csv_writer.hpp"
#include "support/text.hpp"
#include "sweep/rerun_command.hpp"

namespace tilelab::internal {
namespace {

std::vector<CsvCell> point_cells(const SweepCase& swept, const SweepPoint& point,
                                 const std::set<std::string>& symbols) {
  const auto number_if = [](bool known, int64_t value) { return known ? std::to_string(value) : ""; };
  std::vector<CsvCell> cells = {swept.name,
                                std::to_string(point.index),
                                point.machine,
                                tile_word(point),
                                number_if(point.cores > 0, point.cores),
                                number_if(point.buffers > 0, point.buffers),
                                std::string(point_status_name(point.status)),
                                number_if(point.ok(), point.cycles),
                                number_if(point.ok(), point.bound_cycles),
                                std::string(point.ok() ? to_string(point.limit) : ""),
                                point.error};
  for (const std::string& name : symbols)
    cells.push_back(point.symbols.contains(name) ? CsvCell(point.symbols.at(name)) : "");
  cells.emplace_back(point.ok() ? fmt::format("{}", point.legal()) : "");
  cells.emplace_back(point.ok() ? joined(point.violations, " ") : "");
  return cells;
}

}  // namespace
}  // namespace tilelab::internal

namespace tilelab {

void save_csv(const std::filesystem::path& path, const SweepReport& report) {
  std::set<std::string> symbols;
  for (const SweepCase& swept : report.cases) {
    if (swept.points.empty()) continue;
    for (const auto& [name, value] : swept.points.front().symbols) symbols.insert(name);
  }
  std::vector<std::string> headings = {"case",   "index",  "machine",      "tile",  "cores", "buffers",
                                       "status", "cycles", "bound_cycles", "limit", "error"};
  for (const std::string& name : symbols) headings.push_back("symbols." + name);
  headings.insert(headings.end(), {"legal", "violations"});

  internal::OutputFile file(path);
  internal::write_csv_row(file, {headings.begin(), headings.end()});
  for (const SweepCase& swept : report.cases) {
    for (const SweepPoint& point : swept.points)
      internal::write_csv_row(file, internal::point_cells(swept, point, symbols));
  }
  file.commit();
}

}  // namespace tilelab
