#include <tilelab/replay.hpp>

#include "flags.hpp"
#include "reporter.hpp"

namespace tilelab::cli {

Command replay_command() {
  const Flag program{.name = "PROGRAM", .help = "A program file, as `lower --save` writes it", .required = true};
  return {.name = "replay",
          .summary = "Execute and time a saved or hand-written program",
          .flags = all_of({{program}, machine_flags(), execution_flags(), Reporter::flags()}),
          .execute = [](const Arguments& arguments) {
            const Overrides overrides = read_overrides(arguments);
            const RunOptions options = read_run_options(arguments);
            const Reporter reporter(arguments);
            return reporter.report(std::array{replay(arguments["PROGRAM"], overrides, options)});
          }};
}

}  // namespace tilelab::cli
