// The page's timeline, cut down to a budget of bytes.
#pragma once

#include <queue>
#include <set>
#include <tilelab/report.hpp>
#include <tilelab/trace.hpp>

#include "support/json.hpp"

namespace tilelab::internal {

/// A run's events in about `bytes` of JSON. Each kernel's critical core has its events kept first, then the other cores
/// in turn. A core that loses events gets its pipes' occupancy in bins of time, which count every event.
class Timeline {
 public:
  /// `lead` is the core whose bins are never averaged with another core's bins.
  Timeline(const Program& program, const Report& report, int lead, int64_t bytes);

  void add(const Event& event);
  Json finish();

 private:
  struct Kept {
    int rank;
    int64_t start;
    int64_t cycles;
    int64_t wait_memory;
    int core;
    int kernel;
    int source;
    Opcode opcode;
    Pipe pipe;
    std::optional<Dims> tile;

    bool operator<(const Kept& other) const { return std::pair(rank, start) < std::pair(other.rank, other.start); }
  };

  void drop(const Kept& event);
  void bin(const Kept& event);
  void list_events(Json& json);
  Json band(const std::vector<int>& cores) const;
  Json bands() const;

  const Program& program_;
  const Report& report_;
  /// The pipes that some kernel has. Each gets a row.
  std::vector<Pipe> pipes_;
  int lead_;
  int64_t event_bytes_;
  int64_t bin_bytes_;
  int cores_ = 1;
  int64_t bin_cycles_ = 1;
  int64_t bins_ = 1;
  int64_t dropped_ = 0;
  std::set<int> inexact_cores_;
  std::priority_queue<Kept> kept_;  // the event to drop first is on top
  std::map<int, PerPipe<std::vector<int64_t>>> busy_;
};

}  // namespace tilelab::internal
