#include <cstdio>

#include "console.hpp"
#include "flags.hpp"
#include "onnx/onnx_import.hpp"
#include "support/files.hpp"

namespace tilelab::cli {
namespace {

ExitStatus import_model(const Arguments& arguments) {
  const std::string& path = arguments["MODEL"];
  const auto save = arguments.find("--save");
  if (std::error_code absent; save && std::filesystem::equivalent(*save, path, absent))
    throw Error("--save", "this is the model itself. Name another file, such as suite.json.");

  const internal::ImportedModel model = internal::import_onnx(path, arguments.all("--op"));
  const bool has_cases = model.imported() > 0;
  if (save && has_cases) internal::write_file(*save, internal::pretty(model.suite));
  if (arguments.has("--json")) {
    print(internal::import_json(model));
  } else if (save) {
    print(internal::import_text(model));
  } else {
    if (has_cases) print(internal::pretty(model.suite));
    std::fputs(internal::import_text(model).c_str(), stderr);
  }
  if (!has_cases) throw Error("", "no node could be imported, so there is no suite to write.", path);
  return ExitStatus::success;
}

}  // namespace

Command import_command() {
  return {.name = "import",
          .summary = "Write an ONNX model's supported nodes as a suite",
          .flags = {{.name = "MODEL", .help = "An .onnx file", .required = true},
                    {.name = "--save", .value = "FILE", .help = "Write the suite here instead of printing it"},
                    {.name = "--op", .value = "NAME", .help = "Take only this op (repeatable)", .repeatable = true},
                    json_flag()},
          .execute = import_model};
}

}  // namespace tilelab::cli
