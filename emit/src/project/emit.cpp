// Refuses what can't be emitted, and writes a folder's files together.
#include <fmt/core.h>

#include <list>
#include <nlohmann/json.hpp>
#include <tilelab/emit.hpp>

#include "machine/machine_model.hpp"
#include "program/loop_tree.hpp"
#include "project/project.hpp"
#include "report/log.hpp"
#include "run/output_paths.hpp"
#include "run/run_program.hpp"
#include "suite/experiment.hpp"
#include "suite/selection.hpp"
#include "support/arithmetic.hpp"
#include "support/files.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

constexpr std::string_view emitted_target = "pto";

void require_emittable(const Program& program) {
  if (program.machine.target() != emitted_target)
    throw Error("", R"(the program wasn't lowered for PTO. Lower it for `machine.for_target("pto")`.)");
  const Machine usual;
  if (program.machine.model().block() != usual.model().block())
    throw Error("machine", fmt::format("PTO's blocks have {} bytes. Use a machine with those.", usual.model().block()));
  for (const Kernel& kernel : program.kernels) {
    if (!kernel.loops || !kernel.loops->space)
      throw Error("", "a saved or hand-written kernel can't be emitted. Emit its experiment.");
    if (kernel.unit() == Unit::mixed) {
      throw Error(
          "", fmt::format("the attention {} can't be emitted, as its cube and vector cores signal each other. Write "
                          "it as matmul, softmax and matmul, or only time it.",
                          quote(kernel.ops.back())));
    }
    for (const UbBuffer& buffer : kernel.ub) {
      const MemoryRow* memory = buffer.memory.empty() ? nullptr : usual.model().find_memory(buffer.memory);
      if (memory == nullptr || real(buffer.offset + buffer.bytes) <= memory->bytes.value) continue;
      throw Error("machine",
                  fmt::format("the kernel of {} takes more {} than PTO's chips have. Use a built-in machine, or a "
                              "smaller tile.",
                              quote(kernel.ops.back()), memory->name));
    }
    if (kernel.ub_bytes() > usual.model().usable_ub() && kernel.ub_bytes() <= program.machine.model().usable_ub()) {
      throw Error("machine", fmt::format("the kernel of {} takes {} bytes of UB, but PTO's chips leave {}. Use a "
                                         "built-in machine, or a smaller tile.",
                                         quote(kernel.ops.back()), grouped(kernel.ub_bytes()),
                                         grouped(usual.model().usable_ub())));
    }
  }
}

bool was_emitted(const std::filesystem::path& folder) try {
  const Json manifest = load_json(folder / manifest_file);
  const Json* tool = find_member(manifest, "tool");
  return tool != nullptr && *tool == "tilelab";
} catch (const Error&) {
  return false;
}

/// Only the files of an earlier `emit` may be replaced.
void claim_files(const Project& project, const std::filesystem::path& folder, FileGuard& guard) {
  std::vector<std::string> names = {std::string(data_file)};
  for (const auto& file : project.files) names.push_back(file.first);
  const bool may_replace = was_emitted(folder);
  for (const std::string& name : names) {
    guard.will_write("out", folder / name);
    if (!may_replace && std::filesystem::is_regular_file(folder / name)) {
      throw Error(option_name("out"),
                  fmt::format("{} is there already, and wasn't emitted. Name a new or an empty folder.",
                              printable((folder / name).string())));
    }
  }
}

CaseReport emit_program(const Program& program, const DataSources& sources, const std::filesystem::path& folder,
                        const EmitOptions& options, FileGuard& guard) {
  require_emittable(program);
  CaseReport report = run_program(program, {}, {.timing_only = true, .threads = options.threads});
  if (!report.report.legal())
    throw Error("", "the chip can't run this program, so it isn't emitted: " + joined(report.report.violations, " "));
  const Project project = project_of(program, report.report);
  claim_files(project, folder, guard);

  RunOptions run{.threads = options.threads, .keeps_outputs = true};
  int64_t bytes = 0;
  for (const auto& [owner, storage] : project.storages)
    bytes += storage.role == NamedStorage::Role::temporary ? 0 : program.tensors[owner].type.bytes();
  const int64_t mebibytes = ceil_div(bytes, 1 << 20);
  const bool has_data = mebibytes <= options.data_limit;
  if (!has_data) {
    report.warnings.push_back(
        fmt::format("the inputs and results take {}, so the folder has none to check its kernels "
                    "with. Give {} {} to have them.",
                    byte_size(bytes), option_name("data_limit"), mebibytes));
  } else {
    require_host_memory(program);
    std::vector<std::string> warnings;
    run.tensors = make_inputs(program, sources, warnings, options.tensors);
    report = run_program(program, {}, run);
    report.warnings.insert(report.warnings.end(), warnings.begin(), warnings.end());
    if (report.status != Status::ok) return report;
  }

  log_step(program.name, "writing " + folder.string());
  std::list<OutputFile> files;
  OutputFile& data = files.emplace_back(folder / data_file);
  for (const auto& [owner, storage] : project.storages) {
    if (!has_data) break;
    if (program.tensors[owner].is_input)
      data.write(run.tensors.at(storage.name).stored_as(program.tensors[owner].type).bytes());
    if (storage.role == NamedStorage::Role::output || storage.role == NamedStorage::Role::updated) {
      const auto output = std::ranges::find(program.outputs, storage.tensor, &ProgramOutput::tensor);
      data.write(report.outputs[output - program.outputs.begin()].tensor.value().bytes());
    }
  }
  for (const auto& [name, text] : project.files) files.emplace_back(folder / name).write(text);
  for (OutputFile& file : files) file.commit();
  for (OutputReport& output : report.outputs) output.tensor.reset();
  return report;
}

}  // namespace
}  // namespace internal

CaseReport emit(const Program& program, const std::filesystem::path& folder, const EmitOptions& options) {
  internal::FileGuard guard;
  return internal::emit_program(program, {}, folder, options, guard);
}

std::vector<CaseReport> emit(const Suite& suite, const std::filesystem::path& folder, Overrides overrides,
                             const EmitOptions& options) {
  using namespace internal;
  if (folder.empty()) throw Error(option_name("out"), "name the folder to write.");
  if (!overrides.target.empty() && lower_case(overrides.target) != emitted_target)
    throw Error(option_name("target"), "source is written only for pto. Leave it out.");
  overrides.target = emitted_target;
  const std::vector<const Case*> cases = select_cases(suite, overrides);
  FileGuard guard = guard_inputs(cases, overrides);
  std::vector<CaseReport> reports;
  for (const Case* source : cases) {
    auto failure = failure_of(*source, [&] {
      const std::filesystem::path own = options_for_case({.out = folder}, *source, cases.size()).out;
      const Experiment experiment = read_experiment(*source, overrides);
      reports.push_back(emit_program(experiment.lowered(), experiment.graph.data, own, options, guard));
      reports.back().count = source->count();
    });
    if (failure) reports.push_back(std::move(*failure));
  }
  return reports;
}

}  // namespace tilelab
