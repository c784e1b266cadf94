// Which pipe runs a micro-op, and where its buffers lie, by the machine's tables.
#pragma once

#include <tilelab/program.hpp>

#include "machine/route.hpp"

namespace tilelab::internal {

/// The pipe from the memory of the micro-op's sources to that of its result. Its views name the buffers of the kernel's
/// bodies. Throws `Error` if the machine has none that can run it.
Route route_of(const MicroOp& op, const Kernel& kernel, const Machine& machine);

inline Pipe pipe_of(const MicroOp& op, const Kernel& kernel, const Machine& machine) {
  return route_of(op, kernel, machine).pipe;
}

/// Where each buffer starts if a core's other memories follow its UB, and last where they end.
std::vector<int64_t> core_addresses(const Kernel& kernel);

}  // namespace tilelab::internal
