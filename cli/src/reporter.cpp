#include "reporter.hpp"

#include "console.hpp"
#include "flags.hpp"

namespace tilelab::cli {

std::vector<Flag> Reporter::flags() {
  return {
      {.name = "--baseline", .value = "REPORT", .help = "Compare cycles with an earlier --json report"},
      {.name = "--max-regress", .value = "PERCENT", .help = "Fail if a case is more than this much slower (default 0)"},
      json_flag()};
}

Reporter::Reporter(const Arguments& arguments)
    : json_(arguments.has("--json")),
      cases_(arguments.all("--case")),
      max_regress_(read_amount(arguments, "--max-regress").value_or(0)) {
  if (const auto path = arguments.find("--baseline")) baseline_ = Baseline::load(*path);
  if (!baseline_ && arguments.has("--max-regress"))
    throw Error("--max-regress", "it needs cycles to compare with. Add --baseline REPORT.");
}

ExitStatus Reporter::report(std::span<const CaseReport> reports) const {
  if (!baseline_) {
    print(json_ ? to_json(reports) : to_text(reports));
    return conclude(reports);
  }
  const BaselineComparison comparison = baseline_->compare(reports, max_regress_, cases_);
  print(json_ ? to_json(reports, comparison) : to_text(reports) + "\n" + to_text(comparison));
  if (json_ && comparison.failed()) complain("error", "slower than the baseline:\n" + to_text(comparison));
  return std::max(conclude(reports), comparison.failed() ? ExitStatus::failure : ExitStatus::success);
}

}  // namespace tilelab::cli
