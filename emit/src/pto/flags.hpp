// The flags by which a core's pipes wait for each other. Each buffer of a tile goes round the pipes that use it, as a
// token does, with one flag for each step and slot:
//
//   MTE2  wait(V, MTE2)  TLOAD in0  set(MTE2, V)
//   V                               wait(MTE2, V)  TADD <- in0  set(V, MTE2)
//
// So a pipe waits only for the tile that last had the same slot. Two pipes have just 8 flags, so buffers that find
// none left share a token. Sums in L0C that last from tile to tile, and the bias table, stay with the cube, which lends
// them to another pipe for one instruction.
#pragma once

#include <map>

#include "program/loop_tree.hpp"
#include "pto/source_text.hpp"

namespace tilelab::internal {

class Flags {
 public:
  Flags(const Kernel& kernel, const Machine& machine);

  /// What stands before each of a body's micro-ops, and last what follows them all.
  std::vector<std::vector<std::string>> around(const TileCode& body) const;
  /// Gives each token to its first pipe, or takes them all back, which leaves no flag set for the next kernel.
  void print_start(SourceText& source) const { print_every_slot(source, "set_flag"); }
  void print_end(SourceText& source) const { print_every_slot(source, "wait_flag"); }

 private:
  struct Ring {
    std::vector<Pipe> pipes;
    /// For each pipe, the first of the flags to the next one.
    std::vector<int> flags{};
    std::vector<int> buffers{};
    /// One for each slot, or one for a buffer that doesn't rotate.
    int tokens = 1;
  };
  /// By pipe, the micro-ops from its first use of a ring's buffers to its last, until they come round again.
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
