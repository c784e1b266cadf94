// The import command: writes an ONNX model's supported nodes as a suite.
#include <cstdio>

#include "console.hpp"
#include "onnx/onnx_import.hpp"
#include "run/file_guard.hpp"
#include "support/files.hpp"

namespace tilelab::cli {

ExitStatus import_command(const Options& options) {
  internal::FileGuard files;
  files.will_read("the model", options.file);
  files.will_write("save", options.save);

  const internal::ImportedModel model = internal::import_onnx(options.file, options.ops, options.overrides.symbols);
  const bool has_cases = model.imported > 0;
  if (!options.save.empty() && has_cases) internal::write_file(options.save, internal::pretty(model.suite));
  if (options.json) {
    print(internal::import_json(model));
  } else if (!options.save.empty()) {
    print(internal::import_text(model));
  } else {
    if (has_cases) print(internal::pretty(model.suite));
    std::fputs(internal::import_text(model).c_str(), stderr);
  }
  if (!has_cases) throw Error("", "no node could be imported, so there is no suite to write.", options.file.string());
  return ExitStatus::success;
}

}  // namespace tilelab::cli
