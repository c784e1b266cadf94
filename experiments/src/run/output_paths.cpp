// Names a run's output files, and tells the guard what the run reads and writes.
#include "run/output_paths.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "machine/machine_model.hpp"
#include "suite/experiment.hpp"
#include "suite/graph_writer.hpp"
#include "suite/selection.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// File systems allow 255 bytes; the rest is for extensions and the suffix of a file being written.
constexpr std::size_t max_name_bytes = 200;

std::string objection_to(std::string_view name) {
  const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; };
  if (name.empty()) return "it is empty";
  if (name == "." || name == "..") return "it means a folder";
  if (name.find_first_of("/\\") != std::string_view::npos) return "it has a slash";
  if (std::ranges::any_of(name, is_control)) return "it has a control character";
  if (name.size() > max_name_bytes) return fmt::format("it is over {} bytes long", max_name_bytes);
  return {};
}

const std::string& as_file_name(const std::string& name, std::string_view kind, std::string_view option) {
  const std::string objection = objection_to(name);
  if (objection.empty()) return name;
  throw Error(option_name(option),
              fmt::format("the {} {} can't name a file: {}. Rename it.", kind, quote(name), objection));
}

}  // namespace

void guard_data(FileGuard& files, const std::string& input, const DataSource& data) {
  if (const auto* path = std::get_if<std::filesystem::path>(&data))
    files.will_read("the data of " + quote(input), *path);
}

std::filesystem::path output_path(const std::filesystem::path& folder, const std::string& output) {
  return folder / (as_file_name(output, "output", "out") + ".npy");
}

std::filesystem::path path_for_case(const std::filesystem::path& path, const Case& source, std::size_t case_count,
                                    std::string_view option) {
  if (path.empty() || case_count == 1) return path;
  return path.parent_path() / fmt::format("{}.{}{}", path.stem().string(), as_file_name(source.name(), "case", option),
                                          path.extension().string());
}

RunOptions options_for_case(const RunOptions& options, const Case& source, std::size_t case_count) {
  RunOptions own = options;
  if (!own.out.empty() && source.file().lists_cases()) own.out /= as_file_name(source.name(), "case", "out");
  own.trace = path_for_case(own.trace, source, case_count, "trace");
  return own;
}

FileGuard guard_inputs(const std::vector<const Case*>& cases, const Overrides& overrides, const RunOptions& options) {
  FileGuard files;
  if (!cases.empty()) {
    const std::filesystem::path& path = cases.front()->file().path;
    files.will_read(is_onnx_file(path) ? "the model" : "the experiment", path);
  }
  for (const Case* source : cases) {
    for (const NamedFile& file : source->named_files()) files.will_read(file.role, file.path);
  }
  if (overrides.machine) files.will_read("a machine file", overrides.machine->model().file);
  for (const auto& [input, path] : overrides.inputs) guard_data(files, input, path);
  for (const auto& [output, path] : options.expect) files.will_read("the dump of " + quote(output), path);
  for (const auto& path : overrides.also_read) files.will_read("a file that this call reads", path);
  return files;
}

void claim_outputs(FileGuard& files, const std::vector<const Case*>& cases, const RunOptions& options) {
  for (const Case* source : cases) {
    std::vector<std::string> outputs;
    // A case that can't be read writes nothing, and gets its error when its turn comes.
    if (!options.out.empty()) failure_of(*source, [&] { outputs = output_names(read_graph(*source).function); });
    try {
      const RunOptions own = options_for_case(options, *source, cases.size());
      for (const std::string& output : outputs) files.will_write("out", output_path(own.out, output));
      files.will_write("trace", own.trace);
    } catch (const Error& error) {
      throw source->located(error);
    }
  }
  files.will_write("html", options.html);
}

}  // namespace tilelab::internal
