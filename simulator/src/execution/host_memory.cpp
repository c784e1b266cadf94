// Refuses a run that the host's memory can't hold.
#include "execution/host_memory.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <fstream>
#include <tilelab/error.hpp>

#include "analysis/range_checks.hpp"
#include "execution/global_memory.hpp"
#include "program/references.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

/// The least of the system's free memory, the container's limit and the process's.
int64_t free_host_bytes() {
  int64_t least = INT64_MAX;
  std::ifstream meminfo("/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    int64_t kibibytes = 0;
    if (word == "MemAvailable:" && meminfo >> kibibytes) least = kibibytes * 1024;
  }
  if (int64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) least = std::min(least, limit);
  for (const auto resource : {RLIMIT_DATA, RLIMIT_AS}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(least))
      least = static_cast<int64_t>(limit.rlim_cur);
  }
  return least;
}

int64_t peak_made_bytes(const Program& program, bool verify) {
  const Lifetimes lifetimes(program, check_and_total(program), verify);
  const auto bytes = [&](int tensor) {
    return program.tensors[tensor].type.bytes() * (lifetimes.tracked[tensor] ? 2 : 1);
  };
  int64_t live = 0;
  int64_t peak = 0;
  for (std::size_t moment = 0; moment < lifetimes.born.size(); ++moment) {
    for (const int tensor : lifetimes.dead[moment]) live -= bytes(tensor);
    for (const int tensor : lifetimes.born[moment]) live += bytes(tensor);
    peak = std::max(peak, live);
  }
  return peak;
}

void require_memory(const Program& program, bool verify, bool with_inputs) {
  // Any host has this much to spare, and asking would take longer than a small run.
  constexpr int64_t small_bytes = int64_t{64} << 20;
  check_tensors(program);
  int64_t fixed = 0;
  if (verify && program.references) {
    for (const Reference& reference : program.references->in_order) fixed = std::max(fixed, reference.working_bytes);
  }
  int64_t made_at_most = 0;
  for (const GlobalTensor& tensor : program.tensors) {
    if (tensor.is_input && with_inputs) fixed = checked_add(fixed, tensor.type.bytes());
    if (!tensor.is_input && !tensor.view_of)
      made_at_most = checked_add(made_at_most, checked_multiply(tensor.type.bytes(), 2));
  }
  const int64_t at_most = checked_add(fixed, made_at_most);
  if (at_most <= small_bytes) return;
  const int64_t available = free_host_bytes();
  if (at_most <= available) return;
  const int64_t needed = fixed + peak_made_bytes(program, verify);
  if (needed <= available) return;
  throw Error("", fmt::format("this run needs {} of host memory, but {} is free. Use {}, which holds no data{}.",
                              byte_size(needed), byte_size(available), option_name("timing_only"),
                              verify ? ", or " + option_name("verify=false") + ", which holds less" : ""));
}

}  // namespace

void require_memory_beside_inputs(const Program& program, bool verify) { require_memory(program, verify, false); }

}  // namespace internal

void require_host_memory(const Program& program, const SimulateOptions& options) {
  internal::require_memory(program, options.verify, true);
}

}  // namespace tilelab
