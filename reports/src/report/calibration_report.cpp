// A calibration's predictions and errors, as text and JSON.
#include "report/calibration_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "machine/machine_model.hpp"
#include "report/report_json.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// The optional columns that a row sets.
Json::object_t measurement_options(const Measurement& row) {
  Json::object_t options;
  if (row.out_dtype) options.push_back({"out_dtype", to_string(*row.out_dtype)});
  if (row.stride) options.push_back({"stride", *row.stride});
  if (row.offset != 0) options.push_back({"offset", row.offset});
  if (row.cores != 1) options.push_back({"cores", row.cores});
  return options;
}

Json prediction_json(const Calibration::Row& row) {
  const Measurement& measured = row.measured;
  Json json = {{"op", instruction_name(measured.opcode, measured.with_number)},
               {"dtype", to_string(measured.dtype)},
               {"rows", measured.rows},
               {"cols", measured.cols},
               {"cycles", measured.cycles},
               {"predicted", row.predicted},
               {"error", row.error}};
  for (const auto& [key, value] : measurement_options(measured)) json[key] = value;
  return json;
}

std::string predictions_table(const Calibration& calibration) {
  constexpr auto right = Table::Align::right;
  Table table({{"op"}, {"dtype"}, {"tile", right}, {"cycles", right}, {"predicted", right}, {"error", right}, {""}});
  for (const auto& [measured, predicted, error] : calibration.rows) {
    std::vector<std::string> options;
    for (const auto& [key, value] : measurement_options(measured)) {
      options.push_back(fmt::format("{} {}", key, value.is_string() ? value.get<std::string>() : compact(value)));
    }
    table.add({instruction_name(measured.opcode, measured.with_number), std::string(to_string(measured.dtype)),
               fmt::format("{}x{}", measured.rows, measured.cols), fmt::format("{}", measured.cycles),
               std::to_string(predicted), fmt::format("{:+.1f}%", 100 * error), joined(options)});
  }
  return table.text();
}

std::string changes_table(const Calibration& calibration) {
  Table table({{"fitted"}, {"before", Table::Align::right}, {"after", Table::Align::right}});
  for (const auto& [key, before, after] : calibration.changed) {
    table.add({key, fmt::format("{:g}", before), fmt::format("{:g}", after)});
  }
  return table.text();
}

}  // namespace

std::string calibration_text(const Calibration& calibration) {
  std::string text = fmt::format("{}\nmean error {:.1f}%, max error {:.1f}%\n", predictions_table(calibration),
                                 100 * calibration.mean_error, 100 * calibration.max_error);
  if (!calibration.changed.empty()) text += '\n' + changes_table(calibration);
  if (!calibration.left_alone.empty()) {
    text += fmt::format("\nLeft alone, as these rows don't determine them:\n  {}\n",
                        joined(calibration.left_alone, "\n  "));
  }
  return text;
}

std::string calibration_json(const Calibration& calibration, const std::vector<std::string>& warnings) {
  Json document = document_header();
  document["machine"] = calibration.machine.name();
  document["rows"] = Json::array();
  for (const Calibration::Row& row : calibration.rows) document["rows"].push_back(prediction_json(row));
  document["mean_error"] = calibration.mean_error;
  document["max_error"] = calibration.max_error;
  document["changed"] = Json::array();
  for (const auto& [key, before, after] : calibration.changed) {
    document["changed"].push_back(Json{{"key", key}, {"before", before}, {"after", after}});
  }
  document["left_alone"] = calibration.left_alone;
  document["warnings"] = warnings;
  return pretty(std::move(document));
}

}  // namespace tilelab::internal
