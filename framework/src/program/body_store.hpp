// Holds a kernel's bodies: in memory while they are few, and otherwise packed into a temporary file.
#pragma once

#include <cstdio>

#include "program/tile_code.hpp"

namespace tilelab::internal {

/// Bytes that are appended, and then read by any thread. All but the last few megabytes lie in an unnamed file.
class Spool {
 public:
  void append(std::string_view bytes);
  void read(int64_t position, void* bytes, int64_t count) const;
  int64_t size() const { return written_ + std::ssize(pending_); }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  int64_t written_ = 0;
  std::string pending_;
};

/// Bodies, numbered from 0. Memory doesn't grow with their number.
class BodyStore {
 public:
  /// A reader's room for one packed body at a time.
  struct Scratch {
    int64_t id = -1;
    std::string bytes;
    TileCode body;
  };

  explicit BodyStore(int64_t most_kept_ops) : room_(most_kept_ops) {}

  void append(TileCode body);
  /// Packs the bodies so far, and all later bodies.
  void pack();
  /// Whether some body has an `IMG2COL`.
  bool convolves() const { return convolves_; }
  /// How many bodies keep their address: all of them, or none.
  int kept() const { return static_cast<int>(kept_.size()); }
  const TileCode& at(int64_t id, Scratch& scratch) const { return kept_.empty() ? unpack(id, scratch) : kept_[id]; }

 private:
  const TileCode& unpack(int64_t id, Scratch& scratch) const;

  /// How many more micro-ops may be kept.
  int64_t room_;
  bool convolves_ = false;
  std::vector<TileCode> kept_;
  Spool packed_;
  /// Where each body starts and ends in `packed_`.
  Spool index_;
};

}  // namespace tilelab::internal
