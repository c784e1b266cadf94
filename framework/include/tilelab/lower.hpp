// Turns a graph into a program for one machine.
#pragma once

#include <tilelab/function.hpp>
#include <tilelab/program.hpp>

namespace tilelab {

struct LowerOptions {
  Bindings symbols{};
  Cache cache = Cache::cold;
  /// Overrides both the graph's schedule and each op's own, as the command's flags do.
  Schedule forced{};
};

/// Binds the symbols, drops unused ops, fuses, tiles and places UB buffers. Throws `Error` if something doesn't fit.
Program lower(const Function& function, const Schedule& schedule = {}, const Machine& machine = {},
              const LowerOptions& options = {});

}  // namespace tilelab
