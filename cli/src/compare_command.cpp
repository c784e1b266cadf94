// The compare command: puts predictions beside a real chip's profile.
#include <fmt/core.h>

#include "console.hpp"
#include "profile/profile.hpp"
#include "run/output_paths.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace tilelab::cli {

ExitStatus compare_command(const Options& options) {
  internal::FileGuard files = internal::guard_inputs({}, options.overrides);
  files.will_read("the profile", options.file);
  files.will_write("csv", options.csv);

  std::vector<internal::ProfileRow> rows;
  try {
    rows = internal::read_profile(internal::read_file(options.file, internal::max_profile_bytes));
  } catch (const Error& error) {
    throw error.in_file(options.file.string());
  }
  const internal::ProfileComparison comparison =
      internal::compare_profile(rows, options.overrides.machine.value_or(Machine()), options.run.threads);
  for (const std::string& warning : comparison.warnings) complain("warning", warning);
  const bool has_kernels = !comparison.kernels.empty();
  if (has_kernels && !options.csv.empty()) internal::save_comparison_csv(options.csv, comparison);
  print(options.json ? internal::comparison_json(comparison) : internal::comparison_text(comparison));
  flush_output();  // so that an error comes last on a terminal
  if (!has_kernels) {
    const internal::LeftOutKernels& longest = comparison.left_out.front();
    throw Error("",
                fmt::format("no row can be compared ({}: {}). Give a profile with kernels of the vector cores.",
                            internal::shortened(longest.type), longest.reason),
                options.file.string());
  }
  return ExitStatus::success;
}

}  // namespace tilelab::cli
