#include "flags.hpp"
#include "reporter.hpp"

namespace tilelab::cli {

Command run_command() {
  return {.name = "run",
          .summary = "Lower, simulate, check against the reference, and report",
          .flags = all_of({experiment_flags(), execution_flags(), Reporter::flags()}),
          .execute = [](const Arguments& arguments) {
            const Overrides overrides = read_overrides(arguments);
            const RunOptions options = read_run_options(arguments);
            const Reporter reporter(arguments);
            return reporter.report(run(read_suite(arguments), overrides, options));
          }};
}

}  // namespace tilelab::cli
