// A run's cycles, and where they went.
#pragma once

#include <array>
#include <map>
#include <string>
#include <tilelab/micro_op.hpp>
#include <vector>

namespace tilelab {

template <typename Value>
struct PerPipe {
  std::array<Value, max_pipes> values{};

  Value& operator[](Pipe pipe) { return values[pipe.index()]; }
  const Value& operator[](Pipe pipe) const { return values[pipe.index()]; }
};

/// Where one pipe of one core spent a kernel's cycles. The parts sum to the kernel's cycles.
struct Breakdown {
  int64_t launch = 0;
  int64_t busy = 0;
  /// Waiting for another pipe to produce an operand, or for a load's data to arrive.
  int64_t wait_data = 0;
  /// Waiting for another pipe to release the buffer that this pipe writes.
  int64_t wait_buffer = 0;
  /// Waiting, inside a transfer, for the memory that all cores share.
  int64_t wait_memory = 0;
  /// After the pipe's last micro-op.
  int64_t idle = 0;

  int64_t total() const { return launch + busy + wait_data + wait_buffer + wait_memory + idle; }
};

/// The parts of a pipe's busy cycles that neither move nor compute elements, each rounded.
struct Overheads {
  /// Issuing transfers, or starting vector micro-ops.
  int64_t startup = 0;
  int64_t bursts = 0;
  int64_t misalignment = 0;
  /// Gathers, and broadcasts along a row.
  int64_t strides = 0;
};

/// What takes most of the time: starting the cores, the shared memory, or one pipe.
struct Limit {
  static const Limit launch, memory;

  /// The limiting pipe. `launch` and `memory` pose as pipes, in rows that no machine has.
  Pipe pipe;

  friend bool operator==(const Limit&, const Limit&) = default;
  friend bool operator<(const Limit& left, const Limit& right) { return left.pipe < right.pipe; }
};

inline constexpr Limit Limit::launch{{max_pipes, "launch", Flow::compute}};
inline constexpr Limit Limit::memory{{max_pipes + 1, "memory", Flow::load}};

inline std::string to_string(const Limit& limit) { return to_string(limit.pipe); }

/// The figures that a kernel and a whole run both have.
struct Figures {
  int64_t cycles = 0;
  /// The roofline: no schedule on this machine can beat it.
  int64_t bound_cycles = 0;
  /// The multiplications that the products need.
  int64_t macs = 0;
  /// The cores' pipes, and the busiest pipe. A vector core and a cube core each have an MTE2.
  std::vector<Pipe> pipes;
  Pipe bottleneck = Pipe::V;
  Limit limit = Limit::launch;
  std::map<Opcode, int64_t> micro_ops;
  /// The payload from and to global memory.
  int64_t bytes_read = 0;
  int64_t bytes_written = 0;
  int64_t ub_peak_bytes = 0;
  /// Summed over cores, waits for the shared memory included.
  PerPipe<int64_t> busy_cycles;
  /// The share of the vector unit's lanes that held an element, over all its repeats.
  double lanes_used = 0;
  /// The payload over the whole time, launches included.
  double gb_per_s = 0;
  /// The share of the cycles that rests on parameters marked assumed.
  double assumed_share = 0;
  /// One or two sentences on what costs most. For a whole run, those of its slowest kernel.
  std::string advice;
  /// A sentence for each rule of the chip that is broken, with what would obey it.
  std::vector<std::string> violations;

  /// Whether the chip can run the micro-ops as they are timed.
  bool legal() const { return violations.empty(); }
};

struct KernelReport : Figures {
  std::vector<std::string> ops;
  Shape tile;
  int64_t tiles = 0;
  int cores = 1;
  int buffers = 1;
  Unit unit = Unit::vector;
  /// For a product: `Kernel::l1_depth`, and the number of parts that K is split into.
  int l1_depth = 0;
  int split_k = 1;
  /// The share of the cube's work that the product needs, and not the padding of its fractals.
  double fractals_used = 0;
  /// The bytes that the kernel loads, divided by the distinct bytes among them.
  double reloads = 1;
  int64_t start_cycle = 0;
  /// The core that finishes last, and its pipes' cycles.
  int critical_core = 0;
  PerPipe<Breakdown> breakdown;
  /// That core's busiest pipe, and its overheads.
  Pipe critical_pipe = Pipe::V;
  Overheads overheads;
  /// As in `Kernel`.
  std::string why_separate;
  std::string folded;
};

struct Report : Figures {
  double time_us = 0;
  std::vector<KernelReport> kernels;
  /// What a hand-written program leaves to chance, such as two cores that store the same bytes.
  std::vector<std::string> warnings;
  /// The roofline for any cut into kernels: one launch, each needed input element read once, each output written once.
  int64_t graph_bound_cycles = 0;
};

}  // namespace tilelab
