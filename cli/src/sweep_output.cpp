#include "sweep_output.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "console.hpp"
#include "flags.hpp"
#include "support/text.hpp"

namespace tilelab::cli {
namespace {

CaseReport sweep_outcome(const SweepReport& report, const SweepCase& swept) {
  if (!swept.error.empty()) return {.name = swept.name, .status = Status::error, .error = swept.error};
  if (const auto wrong = std::ranges::find_if(swept.points, &SweepPoint::wrong); wrong != swept.points.end()) {
    const int64_t count = std::ranges::count_if(swept.points, &SweepPoint::wrong);
    return {.name = swept.name,
            .status = Status::fault,
            .error = fmt::format("{} went wrong. The first: {}\nSee it with: {}", internal::counted(count, "point"),
                                 wrong->error, command_for(report, swept, *wrong))};
  }
  CaseReport outcome{.name = swept.name};
  if (!swept.best && !swept.points.empty())
    outcome.warnings = {"no point fits. The first: " + swept.points.front().error};
  return outcome;
}

}  // namespace

std::vector<Flag> sweep_output_flags() {
  return {{.name = "--csv", .value = "FILE", .help = "Write a row for each point"},
          {.name = "--html", .value = "FILE", .help = "Write a page with a heat map and a table of the points"},
          json_flag()};
}

ExitStatus report_sweep(const SweepReport& report, const Arguments& arguments) {
  // Printed first, so that a file that can't be written doesn't lose a long sweep.
  if (arguments.has("--json")) {
    write_json(report, print);
  } else {
    print(to_text(report));
  }
  if (std::ranges::any_of(report.cases, [](const SweepCase& swept) { return swept.error.empty(); })) {
    if (const auto path = arguments.find("--csv")) save_csv(*path, report);
    if (const auto path = arguments.find("--html")) save_html(*path, report);
  }
  std::vector<CaseReport> outcomes;
  for (const SweepCase& swept : report.cases) outcomes.push_back(sweep_outcome(report, swept));
  return conclude(outcomes);
}

}  // namespace tilelab::cli
