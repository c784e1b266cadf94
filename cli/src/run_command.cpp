#include "console.hpp"
#include "flags.hpp"

namespace tilelab::cli {

Command run_command() {
  return {.name = "run",
          .summary = "Lower, simulate, check against the reference, and report",
          .flags = all_of({experiment_flags(), execution_flags(), {json_flag()}}),
          .execute = [](const Arguments& arguments) {
            const Overrides overrides = read_overrides(arguments);
            const RunOptions options = read_run_options(arguments);
            const std::vector<CaseReport> reports = run(read_suite(arguments), overrides, options);
            print(arguments.has("--json") ? to_json(reports) : to_text(reports));
            return conclude(reports);
          }};
}

}  // namespace tilelab::cli
