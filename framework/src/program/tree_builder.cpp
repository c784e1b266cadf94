// Builds a tree of loops from statements that come one by one, and refuses malformed nesting.
#include "program/tree_builder.hpp"

#include <fmt/core.h>

#include <tilelab/error.hpp>
#include <utility>

namespace tilelab::internal {
namespace {

constexpr std::size_t deepest_loops = 32;
/// A list is cut into short bodies, because a reader holds a whole body in memory.
constexpr std::size_t longest_listed_body = 16;

void require_statement(bool holds, std::string_view problem) {
  if (!holds) throw Error("", std::string(problem));
}

constexpr std::string_view mixed_kernel =
    "a kernel with loops or tiles deals them to its cores, so none of its micro-ops may have a `core`. Leave it out.";

}  // namespace

void TreeBuilder::add(const Instruction& instruction, const OffsetMap& offset_map) {
  if (!in_tile_) {
    if (instruction.core != body_.core || instruction.tile != body_.origin || body_.ops.size() == longest_listed_body)
      end_body(LoopNode::Kind::ops);
    body_.core = instruction.core;
    body_.origin = instruction.tile;
  }
  body_.ops.push_back(instruction.op);
  body_.offset_maps.push_back(offset_map);
  body_.lines.push_back(instruction.line);
}

void TreeBuilder::name_cores() {
  require_statement(!has_loops_, mixed_kernel);
  names_cores_ = true;
  tree_->bodies.pack();
}

void TreeBuilder::open_loop(int axis, int64_t count, int64_t step) {
  start_statement();
  require_statement(open_.size() <= deepest_loops, fmt::format("loops may nest {} deep. Join some.", deepest_loops));
  require_statement(step <= largest_index / count, "`count` times `step` passes 2^48. Use a smaller step.");
  open_.push_back({.axis = axis, .count = count, .step = count > 1 ? step : 0});
}

void TreeBuilder::open_tile(const Dims& origin) {
  start_statement();
  in_tile_ = true;
  body_.origin = origin;
}

void TreeBuilder::add_stop() {
  start_statement();
  require_statement(open_.back().count > 1 && open_.back().tiles > 0 && !open_.back().has_stop,
                    "a `break` needs a loop of two rounds or more, which has a tile before it and no other `break`.");
  add_node({LoopNode::Kind::stop});
}

void TreeBuilder::close(std::string_view kind) {
  require_statement(in_tile_ || open_.size() > 1, "no loop or tile is open. Remove this line.");
  const std::string_view innermost = in_tile_ ? "tile" : "loop";
  require_statement(kind == innermost,
                    fmt::format(R"(a {0} is open. End it first, with {{"end": "{0}"}}.)", innermost));
  if (std::exchange(in_tile_, false)) return end_body(LoopNode::Kind::tile);
  end_body(LoopNode::Kind::ops);
  LoopNode loop = std::move(open_.back());
  open_.pop_back();
  require_statement(loop.tiles > 0,
                    R"(the loop has no tile. Put its micro-ops between {"tile": [...]} and {"end": "tile"}.)");
  add_node(std::move(loop));
}

std::shared_ptr<const LoopTree> TreeBuilder::finish() {
  require_statement(
      !in_tile_ && open_.size() == 1,
      fmt::format(R"(a {0} of this kernel has no end. Add {{"end": "{0}"}}.)", in_tile_ ? "tile" : "loop"));
  end_body(LoopNode::Kind::ops);
  // Each body of a list runs once, so caching what a reader derives from a body gains nothing.
  if (!has_loops_) tree_->bodies.pack();
  tree_->root = std::move(open_[0]);
  return tree_;
}

std::vector<LoopNode> TreeBuilder::open_loops() const {
  std::vector<LoopNode> loops;
  for (const LoopNode& loop : std::span(open_).subspan(1))
    loops.push_back({.axis = loop.axis, .count = loop.count, .step = loop.step, .has_stop = loop.has_stop});
  return loops;
}

void TreeBuilder::start_statement() {
  require_statement(!names_cores_, mixed_kernel);
  require_statement(!in_tile_, R"(a tile holds only micro-ops. End it first, with {"end": "tile"}.)");
  has_loops_ = true;
  end_body(LoopNode::Kind::ops);
}

void TreeBuilder::end_body(LoopNode::Kind kind) {
  // A tile may be empty, as one that a causal mask hides is.
  if (body_.ops.empty() && kind != LoopNode::Kind::tile) return;
  tree_->bodies.append(std::exchange(body_, {}));
  add_node({kind});
}

void TreeBuilder::add_node(LoopNode node) {
  open_.back().add(std::move(node));
  require_statement(open_.back().tiles <= max_tiles, "the kernel has more than 2^31 tiles. Use a smaller `count`.");
}

}  // namespace tilelab::internal
