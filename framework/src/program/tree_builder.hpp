// Builds a tree of loops from statements that come one by one, and refuses malformed nesting.
#pragma once

#include "program/loop_tree.hpp"

namespace tilelab::internal {

/// Small enough that no sum or product of a few indices overflows.
inline constexpr int64_t largest_index = int64_t{1} << 48;

/// Each call throws `Error` for a statement that can't stand where it does.
class TreeBuilder {
 public:
  void add(const Instruction& instruction, const OffsetMap& offset_map = fixed_box);
  /// Makes the kernel a literal list, whose micro-ops name their cores.
  void name_cores();
  void open_loop(int axis, int64_t count, int64_t step);
  void open_tile(const Dims& origin);
  void add_stop();
  /// Ends the innermost statement, which must be of that kind: "loop" or "tile".
  void close(std::string_view kind);
  std::shared_ptr<const LoopTree> finish();

  /// The loops that have not ended, without what they hold.
  std::vector<LoopNode> open_loops() const;

 private:
  void start_statement();
  void end_body(LoopNode::Kind kind);
  void add_node(LoopNode node);

  std::shared_ptr<LoopTree> tree_ = std::make_shared<LoopTree>(LoopTree{BodyStore(1 << 15)});
  /// The root, and the loops inside it that have not ended.
  std::vector<LoopNode> open_ = {LoopNode()};
  TileCode body_;
  bool in_tile_ = false;
  bool has_loops_ = false;
  bool names_cores_ = false;
};

}  // namespace tilelab::internal
