// The calibrate command: fits a machine to measurements, or only checks it.
#include <fmt/core.h>

#include "console.hpp"
#include "report/calibration_report.hpp"
#include "run/output_paths.hpp"
#include "support/files.hpp"

namespace tilelab::cli {

ExitStatus calibrate_command(const Options& options) {
  const std::filesystem::path& save = options.save;
  if (!save.empty() && options.check)
    throw Error("--save", "has nothing to write, as --check fits nothing. Drop one of them.");
  internal::FileGuard files = internal::guard_inputs({}, options.overrides);
  files.will_read("the measurements", options.file);
  files.will_write("save", save);

  const Machine start = options.overrides.machine.value_or(Machine());
  const Measurements measurements = load_measurements(options.file);
  Calibration calibration =
      options.check ? check_machine(start, measurements.rows) : fit_machine(start, measurements.rows);
  std::vector<std::string> warnings = measurements.warnings;
  warnings.insert(warnings.end(), calibration.warnings.begin(), calibration.warnings.end());
  for (const std::string& warning : warnings) complain("warning", warning);
  if (!save.empty()) {
    calibration.machine = calibration.machine.renamed(
        save.stem().string(), fmt::format("{}, fitted to {}", start.name(), options.file.filename().string()));
    internal::write_file(save, calibration.machine.to_json());
  }
  print(options.json ? internal::calibration_json(calibration, warnings) : internal::calibration_text(calibration));
  return ExitStatus::success;
}

}  // namespace tilelab::cli
