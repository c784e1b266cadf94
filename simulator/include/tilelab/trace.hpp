// A program's micro-ops with their times.
#pragma once

#include <filesystem>
#include <functional>
#include <tilelab/program.hpp>

namespace tilelab {

/// A micro-op and when it ran.
struct Event {
  const Instruction& instruction;
  /// An index into `Program::kernels`.
  int kernel;
  /// Counted from the start of the program.
  int64_t start_cycle;
  int64_t cycles;
  /// The part of `cycles` spent waiting for the shared memory.
  int64_t wait_memory;
  Pipe pipe;
};

/// Times the program and visits its events, kernel by kernel, each core's in order. None is stored.
void for_each_event(const Program& program, const std::function<void(const Event&)>& visit);

/// Streams the events into a Chrome trace, which Perfetto opens.
void save_trace(const std::filesystem::path& path, const Program& program);

}  // namespace tilelab
