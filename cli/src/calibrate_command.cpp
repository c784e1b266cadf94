#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "console.hpp"
#include "flags.hpp"
#include "report/calibration_report.hpp"
#include "support/files.hpp"

namespace tilelab::cli {
namespace {

void check_save_flag(const Arguments& arguments) {
  if (!arguments.has("--save")) return;
  if (arguments.has("--check"))
    throw Error("--save", "has nothing to write, as --check fits nothing. Drop one of them.");
  if (std::filesystem::path(arguments["--save"]).stem().empty()) {
    throw Error("--save", "needs the name of a file, such as mine.json.");
  }
  std::error_code absent;
  if (std::filesystem::equivalent(arguments["--save"], arguments["CSV"], absent)) {
    throw Error("--save", "would overwrite the measurements. Give another file, such as mine.json.");
  }
}

ExitStatus calibrate(const Arguments& arguments) {
  check_save_flag(arguments);
  const Machine start = read_overrides(arguments).machine.value_or(Machine());
  const Measurements measurements = load_measurements(arguments["CSV"]);
  for (const std::string& warning : measurements.warnings) complain("warning", warning);
  Calibration calibration =
      arguments.has("--check") ? check_machine(start, measurements.rows) : fit_machine(start, measurements.rows);
  if (const std::optional<std::filesystem::path> path = arguments.find("--save")) {
    const std::string table = std::filesystem::path(arguments["CSV"]).filename().string();
    calibration.machine =
        calibration.machine.renamed(path->stem().string(), fmt::format("{}, fitted to {}", start.name(), table));
    internal::write_file(*path, calibration.machine.to_json());
  }
  print(arguments.has("--json") ? internal::calibration_json(calibration, measurements.warnings)
                                : internal::calibration_text(calibration));
  return ExitStatus::success;
}

}  // namespace

Command calibrate_command() {
  return {.name = "calibrate",
          .summary = "Fit a machine's costs to measured cycles",
          .flags = {{.name = "CSV", .help = "Measurements: op, dtype, rows, cols, cycles", .required = true},
                    {.name = "--machine", .value = "NAME|FILE", .help = "The machine to start from"},
                    {.name = "--save", .value = "FILE", .help = "Write the fitted machine"},
                    {.name = "--check", .help = "Only report the machine's errors"},
                    json_flag()},
          .execute = calibrate};
}

}  // namespace tilelab::cli
