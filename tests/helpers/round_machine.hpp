// A machine with round numbers, on which tests work out cycles by hand. One cycle is one nanosecond.
#pragma once

#include <map>
#include <tilelab/machine.hpp>

namespace tilelab::test {

/// A transfer holds its pipe for its bytes alone, and its data arrives one whole latency later.
inline Machine round_machine() {
  const std::map<std::string, double> parameters = {{"clock_mhz", 1000},
                                                    {"launch.base_us", 1},
                                                    {"launch.per_core_us", 0.1},
                                                    {"memory_gb_per_s", 1e6},
                                                    {"l2_gb_per_s", 1e6},
                                                    {"load.latency", 100},
                                                    {"load.bytes_per_cycle", 32},
                                                    {"load.l2_bytes_per_cycle", 128},
                                                    {"store.latency", 50},
                                                    {"store.bytes_per_cycle", 64},
                                                    {"vector.repeat_bytes", 256},
                                                    {"instructions.COPY.startup", 10},
                                                    {"instructions.COPY.per_repeat", 1}};
  Machine machine;
  for (const auto& [key, value] : parameters) machine = machine.with(key, value);
  for (const char* key : {"memory_turnaround", "miss_latency", "latency_overlap", "l2_write_lag"})
    machine = machine.with(key, 0);
  for (const std::string direction : {"load.", "store."}) {
    for (const char* key : {"issue", "per_burst", "per_partial_line", "per_partial_sector", "per_ragged_burst"})
      machine = machine.with(direction + key, 0);
  }
  return machine;
}

}  // namespace tilelab::test
