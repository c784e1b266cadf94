#include <tilelab/tune.hpp>

#include "flags.hpp"
#include "reporter.hpp"

namespace tilelab::cli {

Command tune_command() {
  const Flag save{.name = "--save", .value = "FILE", .help = "Write the experiment with the tuned schedule"};
  return {
      .name = "tune",
      .summary = "Search for the fastest schedule, and run it. A schedule flag fixes that part",
      .flags = all_of({experiment_flags(), {save}, execution_flags(), Reporter::flags()}),
      .execute = [](const Arguments& arguments) {
        const Overrides overrides = read_overrides(arguments);
        const RunOptions options = read_run_options(arguments);
        const Reporter reporter(arguments);
        return reporter.report(tune(read_suite(arguments), overrides, options, arguments.find("--save").value_or("")));
      }};
}

}  // namespace tilelab::cli
