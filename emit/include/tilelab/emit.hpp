// Writes kernels as C++ for PTO, the vendor's tile library, in a folder that builds and checks them.
#pragma once

#include <tilelab/run.hpp>

namespace tilelab {

struct EmitOptions {
  /// The most MiB of inputs and results to write for the folder's check. Larger data is left out, with a warning.
  std::int64_t data_limit = 256;
  /// Data for these inputs, in place of random data or what the experiment says.
  std::map<std::string, Tensor> tensors{};
  /// The number of host threads. 0 uses every host core.
  int threads = 0;
};

/// `program` must have been lowered for a machine's `for_target("pto")`. Throws `Error`, and writes nothing, if the
/// program is illegal, or if a file that `emit` didn't write would be replaced.
CaseReport emit(const Program& program, const std::filesystem::path& folder, const EmitOptions& options = {});

/// Lowers each case for PTO, and emits it. A file with `cases` gets a folder for each case. A case that fails says so
/// in its report, and the others go on.
std::vector<CaseReport> emit(const Suite& suite, const std::filesystem::path& folder, Overrides overrides = {},
                             const EmitOptions& options = {});

}  // namespace tilelab
