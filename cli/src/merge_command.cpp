#include "flags.hpp"
#include "sweep_output.hpp"

namespace tilelab::cli {

Command merge_command() {
  const Flag reports{.name = "REPORT", .help = "Each shard's --json report", .repeatable = true, .required = true};
  return {.name = "merge",
          .summary = "Join the reports of a sweep's shards",
          .flags = all_of({{reports}, sweep_output_flags()}),
          .execute = [](const Arguments& arguments) {
            const std::vector<std::string> names = arguments.all("REPORT");
            return report_sweep(merge(std::vector<std::filesystem::path>(names.begin(), names.end())), arguments);
          }};
}

}  // namespace tilelab::cli
