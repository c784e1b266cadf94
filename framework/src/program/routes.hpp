// Which pipe runs a micro-op, and where its buffers lie, by the machine's tables.
#pragma once

#include <tilelab/program.hpp>

#include "machine/route.hpp"

namespace tilelab::internal {

/// The pipe from the memory of the micro-op's sources to that of its result. The micro-op's views name the buffers of
/// the kernel's bodies. Throws `Error` if the machine has no such pipe.
Route route_of(const MicroOp& op, const Kernel& kernel, const Machine& machine);

inline Pipe pipe_of(const MicroOp& op, const Kernel& kernel, const Machine& machine) {
  return route_of(op, kernel, machine).pipe;
}

/// Each buffer's start address, with a core's other memories laid out after its UB. The last entry is the end of all
/// buffers.
std::vector<int64_t> core_addresses(const Kernel& kernel);

}  // namespace tilelab::internal
