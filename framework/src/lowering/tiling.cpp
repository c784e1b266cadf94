// A kernel cut into tiles of one shape: its grid, its classes and their code.
#include <fmt/core.h>

#include <cmath>
#include <tilelab/error.hpp>
#include <tilelab/interruption.hpp>

#include "lowering/tile_expander.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

Dims sample_index(const TileGrid& grid, int64_t sample) {
  // Steps that are roots of primes spread evenly, and fall in with no period of the grid. With one step for each axis,
  // all tile shapes are sampled at about the same places, so none wins by luck.
  constexpr std::array<double, max_rank> primes = {5, 2, 3, 7, 11, 13, 17, 19};
  Dims index = grid.counts();
  for (int axis = 0; axis < index.rank(); ++axis) {
    const double turns = (real(sample) + 0.5) * (std::sqrt(primes[axis]) + 1) / 2;
    index[axis] = static_cast<int64_t>((turns - std::floor(turns)) * real(index[axis]));
  }
  return index;
}

/// The most micro-ops that stay unpacked. Longer code is packed, so that memory doesn't grow with the number of bodies.
int64_t most_kept_ops(const TileGrid& grid, int64_t classes) {
  return grid.tiles() >= 256 * classes ? 1 << 18 : grid.tiles() >= 4 * classes ? 1 << 15 : 1 << 13;
}

/// The sampled tiles in turn, for as many tiles as the grid has.
std::shared_ptr<const LoopTree> loop_over_sample(const std::vector<TileCode>& sample, const TileGrid& grid) {
  auto tree = std::make_shared<LoopTree>(LoopTree{BodyStore(INT64_MAX)});
  LoopNode loop{.axis = zero_entry, .count = ceil_div(grid.tiles(), std::ssize(sample))};
  for (int64_t index = 0; index < std::ssize(sample); ++index) {
    const TileCode& code = sample[index];
    // The code that begins and finishes a long reduction is negligible.
    const bool is_long = grid.tiles_per_result() > 1;
    const int from = is_long ? code.body_begin : code.prologue_end;
    const int to = is_long ? code.body_end : static_cast<int>(code.ops.size());
    tree->bodies.append(code.part(from, to, std::nullopt));
    loop.add({.kind = LoopNode::Kind::tile});
    if (index + 1 == grid.tiles() % std::ssize(sample)) loop.add({.kind = LoopNode::Kind::stop});
  }
  tree->root.add(std::move(loop));
  return tree;
}

/// A float sum with more additions in a row could lose more accuracy than softmax allows.
constexpr int64_t most_plain_steps = 64;

Shape accumulator_lanes(const TileGrid& grid) {
  // Enough lanes that an instruction's start-up hardly counts, but few compared with the tile's own buffers.
  constexpr int64_t most_lanes = 4096;
  constexpr int64_t shortest_row = 64;
  Shape lanes = grid.tile();
  for (int axis = 0; axis < lanes.rank(); ++axis) {
    const int64_t least = axis == lanes.rank() - 1 ? shortest_row : 1;
    while (grid.reduced()[axis] && volume(lanes) > most_lanes && lanes[axis] > least)
      lanes[axis] = power_of_two_below(lanes[axis]);
  }
  return lanes;
}

int64_t steps_over(const TileGrid& grid, const Shape& lanes) {
  return grid.tiles_per_result() * TileGrid(grid.tile(), lanes, {}).tiles();
}

}  // namespace

Tiling::Tiling(std::shared_ptr<const Group> group, const Shape& tile, const Options& options)
    : group_(std::move(group)),
      grid_(group_->root().space(), group_->full_tile(tile), group_->reduced()),
      options_(options) {
  if (grid_.tiles() > max_tiles) {
    throw Error(group_->tile_key,
                fmt::format("tile {} cuts {} into {} tiles, and the limit is 2^31. Use a larger tile.", to_string(tile),
                            quote(group_->root().name), grouped(grid_.tiles())));
  }
  classes_ = TileClasses::of(*group_, grid_, options.sampling.most_classes);
  expand_tiles();
  for (const LogicalBuffer& buffer : buffers_) {
    if (buffer.role == BufferRole::staged && buffer.ordinal > 0 && bytes_in(buffer.memory, 1) > room_in(buffer.memory))
      one_way_.set(static_cast<std::size_t>(buffer.memory));
  }
  if (one_way_.any()) expand_tiles();
}

void Tiling::expand_tiles() {
  const Sampling& sampling = options_.sampling;
  expanded_ops_ = expanded_tiles_ = 0;
  TileExpander expander(*this);
  TileCode code;
  const auto expand = [&](const Dims& index) -> const TileCode& {
    Interruption::check();
    expander.expand(grid_.box(index), code);
    expanded_ops_ += std::ssize(code.ops);
    ++expanded_tiles_;
    return code;
  };
  std::vector<TileCode> sample;
  if (classes_ && sampling.tiles > 0 && classes_->count() > 1) {
    // A few classes of long code take as long as many of short code.
    if (std::ssize(expand(sample_index(grid_, 0)).ops) * classes_->count() > 2 * sampling.ops) {
      classes_.reset();
      sample.push_back(code);
    } else {
      expanded_ops_ = expanded_tiles_ = 0;
    }
  }
  if (classes_) {
    tree_ = classes_->tree(grid_, most_kept_ops(grid_, classes_->count()), partials().has_value(), expand);
  } else {
    while (std::ssize(sample) < std::min(sampling.tiles, grid_.tiles()) && expanded_ops_ <= sampling.ops)
      sample.push_back(expand(sample_index(grid_, std::ssize(sample))));
    tree_ = loop_over_sample(sample, grid_);
  }
  traffic_ = traffic_of({.tree = tree_});
  // A sample doesn't tell which indices are read.
  for (TensorTraffic& traffic : sampled() ? std::span(traffic_) : std::span<TensorTraffic>()) {
    traffic.first_reads = std::min(traffic.read, group_->type_of(traffic.tensor).logical_bytes());
  }
  buffers_ = expander.buffers();
  has_gaps_ = expander.left_gaps();
  std::vector<std::string_view> memories;
  for (const LogicalBuffer& buffer : buffers_) memories.push_back(name_of(buffer.memory));
  unit_ = unit_of_memories(memories);
}

int64_t Tiling::ops_to_walk() const {
  const int64_t classes = classes_ ? classes_->count() : TileClasses::of(*group_, grid_).value().count();
  const int64_t ops = classes * ops_of_a_tile();
  // Code that isn't kept is packed, unpacked for two surveys, and unpacked again for each tile.
  return classes == 1 || ops <= most_kept_ops(grid_, classes) ? ops : 3 * ops + grid_.tiles() * ops_of_a_tile();
}

std::optional<Shape> Tiling::lanes() const {
  if (grid_.tiles_per_result() == 1 || !group_->root().operation->reduction->lanewise ||
      layout() == RowLayout::as_written)
    return std::nullopt;
  const Shape lanes = accumulator_lanes(grid_);
  const bool loses_digits = group_->root().operation->reduction->adds && steps_over(grid_, lanes) > most_plain_steps;
  return loses_digits ? std::nullopt : std::optional(lanes);
}

int64_t Tiling::accumulating_steps() const { return steps_over(grid_, lanes().value_or(grid_.tile())); }

bool Tiling::compensates() const {
  return grid_.tiles_per_result() > most_plain_steps && group_->root().operation->reduction->adds;
}

int64_t Tiling::placed_bytes(const LogicalBuffer& buffer) const {
  return round_up(buffer.bytes, std::max(buffer_alignment, group_->machine.model().block()));
}

std::shared_ptr<const Tiling> Tiling::with_partials(int partials) const {
  return std::make_shared<const Tiling>(group_, grid_.tile(),
                                        Options{options_.layout, partials, options_.sampling, {}, options_.steps});
}

std::shared_ptr<const Tiling> Tiling::packed() const {
  auto tree = std::make_shared<LoopTree>(LoopTree{BodyStore(-1), tree_->root});
  BodyStore::Scratch scratch;
  for (int64_t body = 0; body < tree_->root.bodies; ++body) tree->bodies.append(tree_->bodies.at(body, scratch));
  auto copy = std::make_shared<Tiling>(*this);
  copy->tree_ = std::move(tree);
  return copy;
}

bool Tiling::rotates(const LogicalBuffer& buffer, int slots) const {
  if (buffer.role != BufferRole::staged || buffer.memory == CoreMemory::ub || buffer.memory == CoreMemory::bias_table)
    return buffer.rotates();
  return std::ranges::count(buffers_, buffer.memory, &LogicalBuffer::memory) == 1 &&
         buffer.bytes <= room_in(buffer.memory) / slots;
}

int64_t Tiling::bytes_in(CoreMemory memory, int slots) const {
  int64_t bytes = 0;
  for (const LogicalBuffer& buffer : buffers_) {
    if (buffer.memory == memory)
      bytes = checked_add(bytes, checked_multiply(placed_bytes(buffer), rotates(buffer, slots) ? slots : 1));
  }
  return bytes;
}

int64_t Tiling::room_in(CoreMemory memory) const {
  const MachineModel& machine = group_->machine.model();
  return memory == CoreMemory::ub ? machine.usable_ub(unit_) : static_cast<int64_t>(machine.memory(memory).bytes.value);
}

std::optional<CoreMemory> Tiling::overflow(int slots) const {
  for (const CoreMemory memory : core_memories) {
    if (bytes_in(memory, slots) > room_in(memory)) return memory;
  }
  return std::nullopt;
}

Route Tiling::route_of(const MicroOp& op) const {
  if (unit_ == Unit::vector) return {info(op.opcode).pipe};
  OperandMemories memories;
  for (std::size_t operand = 0; operand < memories.size(); ++operand) {
    const View& view = op.*operand_fields[operand].view;
    if (view.exists() && buffers_[view.buffer].memory != CoreMemory::ub)
      memories[operand] = name_of(buffers_[view.buffer].memory);
  }
  return internal::route_of(group_->machine.model(), op, memories);
}

}  // namespace tilelab::internal
