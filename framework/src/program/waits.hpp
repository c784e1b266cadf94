// The waits between a core's pipes, which follow from the buffers that micro-ops share.
#pragma once

#include <map>

#include "program/loop_tree.hpp"

namespace tilelab::internal {

/// Micro-op `op` of a body can't start until another pipe has written, or has finished reading, one of its buffers.
struct Wait {
  int op = 0;
  Pipe pipe{};
  int buffer = 0;
  /// True if `op` reads the buffer, and false if it is about to overwrite the buffer.
  bool for_data = false;
  /// The micro-op that `op` waits for, or -1 for the pipe's last use of the buffer before this run of the body.
  int after = -1;
};

class Waits {
 public:
  Waits(const Kernel& kernel, const Machine& machine);

  /// The body's waits in the order of its micro-ops, without those that an earlier wait of the same pipe covers. If the
  /// body `is_first` on its core, no buffer is in use before it.
  std::vector<Wait> of(const TileCode& body, bool is_first) const;

 private:
  /// By pipe, its last micro-op on a buffer.
  using LastOps = std::map<Pipe, int>;
  struct Uses {
    LastOps writers;
    /// The readers since the buffer was last written.
    LastOps readers;
  };

  void record(const MicroOp& op, int index, std::map<int, Uses>& buffers) const;

  const Kernel& kernel_;
  const Machine& machine_;
  /// By buffer, the uses that some body ends with.
  std::map<int, Uses> left_open_;
};

}  // namespace tilelab::internal
