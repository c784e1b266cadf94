// The flags by which a core's pipes wait for each other. Each buffer of a tile goes round the pipes that use it, as a
// token does, with one flag for each step and slot:
//
//   MTE2  wait(V, MTE2)  TLOAD in0  set(MTE2, V)
//   V                               wait(MTE2, V)  TADD <- in0  set(V, MTE2)
//
// So a pipe waits only for the tile that last had the same slot. A pair of pipes has just 8 flags, so buffers that find
// no flag left share a token. Sums in L0C that last from tile to tile, and the bias table, stay with the cube, which
// lends them to another pipe for one instruction.
#pragma once

#include <map>

#include "program/loop_tree.hpp"
#include "pto/source_text.hpp"

namespace tilelab::internal {

class Flags {
 public:
  Flags(const Kernel& kernel, const Machine& machine);

  /// The flag calls before each of a body's micro-ops. One more entry has the calls after the last micro-op.
  std::vector<std::vector<std::string>> around(const TileCode& body) const;
  /// `print_start` gives each token to its first pipe. `print_end` takes all back, so no flag outlasts the kernel.
  void print_start(SourceText& source) const { print_every_slot(source, "set_flag"); }
  void print_end(SourceText& source) const { print_every_slot(source, "wait_flag"); }

 private:
  struct Ring {
    std::vector<Pipe> pipes;
    /// For each pipe, the first of the flags by which it signals the next pipe.
    std::vector<int> flags{};
    std::vector<int> buffers{};
    /// One token for each slot, or a single token for a buffer that doesn't rotate.
    int tokens = 1;
  };
  /// For each pipe, the range of micro-ops in which it uses a ring's buffers, during one trip round the ring.
  using Round = std::map<Pipe, std::pair<std::size_t, std::size_t>>;

  bool add_ring(const std::vector<Pipe>& pipes, int buffer);
  int tokens_of(int buffer) const;
  bool is_in_a_ring(const MicroOp& op, const View& view) const;
  std::vector<Round> rounds_of(const Ring& ring, const TileCode& body) const;
  void add_loans(const TileCode& body, std::vector<std::vector<std::string>>& calls) const;
  std::string step(std::string_view verb, const Ring& ring, std::size_t from) const;
  void print_every_slot(SourceText& source, std::string_view verb) const;

  const Kernel& kernel_;
  const Machine& machine_;
  std::vector<Ring> rings_;
};

}  // namespace tilelab::internal
