// The model command: times all of an ONNX model's vector work.
#include <tilelab/onnx.hpp>

#include "console.hpp"

namespace tilelab::cli {

ExitStatus model_command(const Options& options) {
  const ModelReport report =
      time_model(load_onnx(options.file, {options.overrides.symbols, options.dtype}), options.overrides,
                 {.tune = options.tune,
                  .threads = options.run.threads,
                  .save = options.save,
                  .csv = options.csv,
                  .html = options.run.html});
  print(options.json ? to_json(report) : to_text(report));
  return ExitStatus::success;
}

}  // namespace tilelab::cli
