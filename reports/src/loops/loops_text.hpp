// A kernel's loops, micro-ops and waits as text.
#pragma once

#include <functional>
#include <tilelab/program.hpp>

namespace tilelab::internal {

/// Passes the text to `sink` piece by piece. With `all`, the text lists each tile that runs instead of the loops.
void write_loops(const Kernel& kernel, const Program& program, bool all,
                 const std::function<void(std::string_view)>& sink);

}  // namespace tilelab::internal
