#include "console.hpp"
#include "flags.hpp"
#include "listing/listing.hpp"

namespace tilelab::cli {

Command lower_command() {
  const Flag all{.name = "--all", .help = "List every micro-op, not one tile of each kind"};
  const Flag save{.name = "--save", .value = "FILE", .help = "Write the program as JSON Lines, for `replay`"};
  return {.name = "lower",
          .summary = "List the graph, its kernels and their micro-ops",
          .flags = all_of({experiment_flags(), {all, save, json_flag()}}),
          .execute = [](const Arguments& arguments) {
            const Overrides overrides = read_overrides(arguments);
            const internal::ListingOptions options{.all = arguments.has("--all"),
                                                   .json = arguments.has("--json"),
                                                   .save = arguments.find("--save").value_or("")};
            return conclude(internal::list_programs(read_suite(arguments), overrides, options, print));
          }};
}

}  // namespace tilelab::cli
