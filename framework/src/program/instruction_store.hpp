// Keeps a loaded program's instructions, so that its file is parsed once.
#pragma once

#include <cstdio>

#include "program/stream.hpp"

namespace tilelab::internal {

/// Instructions, packed into an unnamed temporary file. A program file is parsed once, and what the range checks have
/// seen can't change under the simulator.
class InstructionStore {
 public:
  InstructionStore() = default;

  void append(const Instruction& instruction);
  /// Where the next instruction will go.
  int64_t position() const { return written_ + std::ssize(pending_); }
  /// Visits the instructions between two positions. Returns false if `visit` did.
  bool read(int64_t from, int64_t to, const std::function<bool(const Instruction&)>& visit) const;

 private:
  void fetch(int64_t position, std::span<char> bytes) const;

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};  // made only for a long program
  int64_t written_ = 0;
  std::string pending_;
};

class StoredStream final : public ListedStream {
 public:
  StoredStream(std::shared_ptr<const InstructionStore> store, int64_t from, int64_t to, std::string file)
      : store_(std::move(store)), from_(from), to_(to), file_(std::move(file)) {}

  std::string file() const override { return file_; }

 private:
  bool list(const std::function<bool(const Instruction&)>& visit) const override {
    return store_->read(from_, to_, visit);
  }

  std::shared_ptr<const InstructionStore> store_;
  int64_t from_;
  int64_t to_;
  std::string file_;
};

}  // namespace tilelab::internal
