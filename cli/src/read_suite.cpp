// Loads the plugins and the experiment or model that a command names.
#include <tilelab/plugin.hpp>

#include "console.hpp"
#include "onnx/onnx_import.hpp"
#include "suite/suite_file.hpp"
#include "support/locate.hpp"

namespace tilelab::cli {

Registry read_operators(const Options& options) {
  Registry operators = builtin_operators();
  for (const auto& path : options.plugins) internal::under_key("--plugin", [&] { load_plugin(operators, path); });
  return operators;
}

Suite read_suite(const Options& options) {
  if (!internal::is_onnx_file(options.file)) return Suite::load(options.file, read_operators(options));
  const internal::ImportedModel model = internal::import_onnx(options.file, {}, options.overrides.symbols);
  Suite suite = internal::to_suite(model, read_operators(options));
  complain("note", internal::import_headline(model) + (model.left_out.empty() ? "." : ". `tilelab import` says why."));
  for (const std::string& note : model.notes) complain("note", note);
  return suite;
}

}  // namespace tilelab::cli
