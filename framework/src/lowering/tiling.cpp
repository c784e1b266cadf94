// A kernel cut into tiles of one shape: its grid, its classes and their code.
#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <tilelab/error.hpp>
#include <tilelab/interruption.hpp>

#include "lowering/tile_expander.hpp"
#include "lowering/tiled_loops.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

/// Visits what runs once for each accumulator, `count` times in all.
void visit_ends(TileClass tiles, int64_t count, const std::function<void(const TileClass&)>& visit) {
  const TileCode& code = *tiles.code;
  tiles.count = count;
  for (const auto& range :
       {std::pair(code.prologue_end, code.body_begin), std::pair(code.body_end, static_cast<int>(code.ops.size()))}) {
    std::tie(tiles.first_op, tiles.end_op) = range;
    visit(tiles);
  }
}

/// Without a loop over reduced tiles, each tile runs all of its code.
OpRange repeated_part(const TileCode& code, const TileGrid& grid) {
  if (grid.tiles_per_result() > 1) return {&code, code.body_begin, code.body_end};
  return {&code, code.prologue_end, static_cast<int>(code.ops.size())};
}

Dims sample_index(const TileGrid& grid, int64_t sample) {
  // Steps that are roots of primes spread evenly, and fall in with no period of the grid. With one for each axis, all
  // tile shapes are sampled at about the same places, so none wins by luck.
  constexpr std::array<double, max_rank> primes = {5, 2, 3, 7, 11, 13, 17, 19};
  Dims index = grid.counts();
  for (int axis = 0; axis < index.rank(); ++axis) {
    const double turns = (real(sample) + 0.5) * (std::sqrt(primes[axis]) + 1) / 2;
    index[axis] = static_cast<int64_t>((turns - std::floor(turns)) * real(index[axis]));
  }
  return index;
}

/// With more code than this, tiles are expanded anew for each reader, so that memory doesn't grow with their number.
int64_t most_kept_ops(const TileGrid& grid, int64_t classes) { return grid.tiles() >= 4 * classes ? 1 << 15 : 1 << 13; }

/// A float sum of more additions in a row could lose more than softmax may.
constexpr int64_t most_plain_steps = 64;

Shape lanes_of(const TileGrid& grid) {
  // Enough that an instruction's start-up hardly counts, and little beside the tile's own buffers.
  constexpr int64_t most_lanes = 4096;
  constexpr int64_t shortest_row = 64;
  Shape lanes = grid.tile();
  for (int axis = 0; axis < lanes.rank(); ++axis) {
    const int64_t least = axis == lanes.rank() - 1 ? shortest_row : 1;
    while (grid.reduced()[axis] && volume(lanes) > most_lanes && lanes[axis] > least)
      lanes[axis] = static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(lanes[axis] - 1)));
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
}

void Tiling::expand_tiles() {
  const Sampling& sampling = options_.sampling;
  TileExpander expander(*this);
  TileCode code;
  const auto expand = [&](const Dims& index) {
    Interruption::check();
    expander.expand(grid_.box(index), code);
    expanded_ops_ += std::ssize(code.ops);
  };
  TrafficCounter counter;
  const ClassVisitor count_traffic = [&](const TileClass& tiles) {
    for (int op = tiles.first_op; op < tiles.end_op; ++op) {
      if (tiles.code->ops[op].tensor >= 0) counter.add(tiles, op);
    }
  };
  if (classes_ && sampling.tiles > 0 && classes_->count() > 1) {
    // A few classes of long code take as long as many of short code.
    expand(sample_index(grid_, 0));
    if (expanded_ops_ * classes_->count() > 2 * sampling.ops) {
      classes_.reset();
      codes_.push_back(code);
    } else {
      expanded_ops_ = 0;
    }
  }
  if (classes_) {
    // Each class has a transfer at least.
    const int64_t most_ops = most_kept_ops(grid_, classes_->count());
    const bool may_keep = classes_->count() <= most_ops;
    TiledLoops loops(grid_, *classes_, most_ops, partials().has_value());
    classes_->for_each([&](const TileClasses::Members& members) {
      expand(members.first);
      loops.add(members, code);
      visit_class(members, code, 1, count_traffic);
      if (may_keep && (members.id == 0 || expanded_ops_ <= most_ops)) codes_.push_back(code);
    });
    tree_ = loops.finish();
    if (std::ssize(codes_) < classes_->count()) codes_ = std::vector<TileCode>();
    traffic_ = counter.traffic();
  } else {
    while (std::ssize(codes_) < sampling.tiles && expanded_ops_ <= sampling.ops) {
      expand(sample_index(grid_, std::ssize(codes_)));
      codes_.push_back(code);
    }
    for_each_sample(1, count_traffic);
    traffic_ = counter.traffic();
    // A sample doesn't tell which indices are read.
    for (TensorTraffic& traffic : traffic_) {
      const TensorType type = group_->type_of(traffic.tensor);
      traffic.first_reads = std::min(traffic.read, volume(type.shape()) * size_of(type.dtype()));
    }
  }
  buffers_ = expander.buffers();
  has_gaps_ = expander.left_gaps();
}

int64_t Tiling::ops_to_walk() const {
  const int64_t classes = classes_ ? classes_->count() : TileClasses::of(*group_, grid_).value().count();
  const int64_t of_a_tile = ceil_div(expanded_ops_, std::max<int64_t>(1, classes_ ? classes : std::ssize(codes_)));
  const int64_t ops = classes * of_a_tile;
  // Code that isn't kept is made for the layout, for two surveys, and for each tile.
  return classes == 1 || ops <= most_kept_ops(grid_, classes) ? ops : 3 * ops + grid_.tiles() * of_a_tile;
}

std::optional<Shape> Tiling::lanes() const {
  if (grid_.tiles_per_result() == 1 || !group_->root().operation->reduction->lanewise ||
      layout() == RowLayout::as_written)
    return std::nullopt;
  const Shape lanes = lanes_of(grid_);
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
  return std::make_shared<const Tiling>(group_, grid_.tile(), Options{options_.layout, partials, options_.sampling});
}

int64_t Tiling::ub_bytes(int slots) const {
  int64_t bytes = 0;
  for (const LogicalBuffer& buffer : buffers_) {
    bytes = checked_add(bytes, checked_multiply(placed_bytes(buffer), buffer.rotates() ? slots : 1));
  }
  return bytes;
}

void Tiling::for_each_sample(int64_t parts, const ClassVisitor& visit) const {
  const int64_t samples = std::ssize(codes_);
  for (int64_t sample = 0; sample < samples; ++sample) {
    const int64_t weight = grid_.tiles() * (sample + 1) / samples - grid_.tiles() * sample / samples;
    visit({repeated_part(codes_[sample], grid_), weight});
  }
  if (grid_.tiles_per_result() > 1) visit_ends({{codes_.data()}}, grid_.result_tiles() * parts, visit);
}

void Tiling::visit_class(const TileClasses::Members& members, const TileCode& code, int64_t parts,
                         const ClassVisitor& visit) const {
  TileClass tiles{repeated_part(code, grid_), volume(members.counts)};
  tiles.id = members.id;
  tiles.reach[part_entry] = parts - 1;
  tiles.step[part_entry] = 1;
  int64_t results = 1;
  bool begins_results = grid_.tiles_per_result() > 1;
  for (int axis = 0; axis < members.first.rank(); ++axis) {
    tiles.step[axis] = members.periods[axis] * grid_.tile()[axis];
    tiles.reach[axis] = (members.counts[axis] - 1) * tiles.step[axis];
    if (!grid_.reduced()[axis]) results *= members.counts[axis];
    if (grid_.reduced()[axis] && members.first[axis] > 0) begins_results = false;
  }
  visit(tiles);
  if (begins_results) visit_ends(tiles, results * parts, visit);
}

void Tiling::for_each_class(const Distribution& distribution, const ClassVisitor& visit) const {
  if (!classes_) return for_each_sample(distribution.parts, visit);
  TileExpander expander(*this, codes_.empty() ? buffers_ : std::vector<LogicalBuffer>());
  TileCode transient;
  classes_->for_each([&](const TileClasses::Members& members) {
    Interruption::check();
    if (codes_.empty()) expander.expand(grid_.box(members.first), transient);
    const TileCode& code = codes_.empty() ? transient : codes_[members.id];
    if (code.prologue_end > 0 && members.id == 0) visit({{&code, 0, code.prologue_end}, distribution.cores});
    visit_class(members, code, distribution.parts, visit);
  });
}

}  // namespace tilelab::internal
