// The bytes that a kernel moves to and from each tensor, and how many of them the L2 serves.
#pragma once

#include "machine/cost.hpp"
#include "program/loop_tree.hpp"

namespace tilelab::internal {

struct TensorTraffic {
  int tensor = 0;
  int64_t read = 0;
  int64_t written = 0;
  /// `read` without the bytes that are read again, as far as the indices read on each axis tell.
  int64_t first_reads = 0;

  /// The bytes that the tensor takes in the L2.
  double footprint() const { return static_cast<double>(first_reads) + static_cast<double>(written); }
};

std::vector<TensorTraffic> traffic_of(const KernelLoops& loops);

/// The share of a tensor's bytes that a kernel finds in L2, or leaves there without a write to main memory.
struct L2Hits {
  struct Entry {
    int tensor = 0;
    double read = 0;
    double write = 0;
  };
  std::vector<Entry> entries;

  double of(int tensor, Flow flow) const;
};

/// The hits over all of a kernel's transfers: on the `residency` that the kernel starts with, and on bytes that it
/// reads again.
L2Hits overall_hits(const MachineModel& machine, std::span<const TensorTraffic> traffic, const L2Hits& residency,
                    Unit unit);

/// One core's share of the memory, in a kernel with these overall `hits`.
MemoryShare memory_share(const MachineModel& machine, int cores, std::span<const TensorTraffic> traffic,
                         const L2Hits& hits);

}  // namespace tilelab::internal
