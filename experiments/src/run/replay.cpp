// Runs a saved or hand-written program.
#include <nlohmann/json.hpp>
#include <tilelab/replay.hpp>

#include "machine/machine_model.hpp"
#include "program/program_format.hpp"
#include "report/log.hpp"
#include "run/output_paths.hpp"
#include "run/run_program.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace {

internal::DataSources replay_sources(const Program& program, const internal::DataEntries& entries,
                                     const std::filesystem::path& path, const Overrides& overrides) {
  internal::DataSources sources;
  std::vector<std::string> inputs;
  for (const GlobalTensor& tensor : program.tensors) {
    if (tensor.is_input) inputs.push_back(tensor.name);
  }
  for (const auto& entry : entries) {
    const internal::Json input = {{"data", entry.second}};
    sources[entry.first] = internal::in_file(path, [&] {
      return read_data_source(internal::Field(input, "tensors." + internal::shortened(entry.first)), entry.first,
                              path.parent_path());
    });
  }
  for (const auto& [name, file] : overrides.inputs) {
    if (std::ranges::find(inputs, name) == inputs.end())
      throw Error(internal::option_name("inputs"), internal::unknown("input", name, inputs));
    sources[name] = file;
  }
  return sources;
}

}  // namespace

CaseReport replay(const std::filesystem::path& path, const Overrides& overrides, const RunOptions& options) {
  internal::refuse_contradictions(overrides, options);
  if (overrides.schedule != Schedule() || !overrides.symbols.empty() || !overrides.cases.empty()) {
    throw Error("",
                "a program is already lowered, so it takes no schedule, symbol or case. Lower the experiment again.");
  }
  internal::log_step(path.string(), "reading");
  internal::DataEntries entries;
  Program program = internal::load_program(path, entries);
  internal::FileGuard files = internal::guard_inputs({}, overrides, options);
  files.will_read("the program", path);
  files.will_read("a machine file", program.machine.model().file);
  program.machine = overrides.machine_for(program.machine);
  program.cache = overrides.cache.value_or(program.cache);
  const internal::DataSources sources = replay_sources(program, entries, path, overrides);
  for (const auto& [input, data] : sources) internal::guard_data(files, input, data);
  try {
    return internal::in_file(path, [&] {
      for (const ProgramOutput& output : program.outputs) {
        if (!options.out.empty()) files.will_write("out", internal::output_path(options.out, output.name));
      }
      files.will_write("trace", options.trace);
      files.will_write("html", options.html);
      return run_program(program, sources, options);
    });
  } catch (const Fault& fault) {
    return {.name = program.name, .status = Status::fault, .error = fault.what()};
  }
}

}  // namespace tilelab
