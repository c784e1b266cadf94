// What an import took and left out, as text and JSON.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "model/model_report.hpp"
#include "onnx/onnx_import.hpp"
#include "support/text.hpp"

namespace tilelab::internal {

std::string import_headline(const ImportedModel& model) {
  const int64_t cases = std::ssize(model.suite.at("cases"));
  const int64_t considered = model.imported + std::ssize(model.left_out);
  return fmt::format("{}: imported {} of {} as {}; {} left out", printable(model.path.string()),
                     grouped(model.imported),
                     counted(considered, model.ops.empty() ? "node" : joined(model.ops, " or ") + " node"),
                     counted(cases, "case"), grouped(std::ssize(model.left_out)));
}

std::string import_text(const ImportedModel& model) {
  std::string text = import_headline(model) + "\n" + left_out_text(model.left_out);
  for (const std::string& note : model.notes) text += "note: " + note + "\n";
  return text;
}

std::string import_json(const ImportedModel& model) {
  Json::array_t left_out;
  for (const ModelNode& node : model.left_out) {
    left_out.emplace_back(Json{{"name", node.name}, {"op_type", node.op}, {"reason", node.reason}});
    if (!node.cause.empty()) left_out.back()["cause"] = node.cause;
  }
  return pretty({{"file", model.path.string()},
                 {"opset", model.opset},
                 {"nodes", model.nodes},
                 {"imported", model.imported},
                 {"left_out", std::move(left_out)},
                 {"notes", model.notes},
                 {"suite", model.suite}});
}

}  // namespace tilelab::internal
