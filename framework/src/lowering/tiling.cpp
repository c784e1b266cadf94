// A kernel cut into tiles of one shape: its grid, its classes and their code.
#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <tilelab/error.hpp>
#include <tilelab/interruption.hpp>

#include "lowering/tile_classes.hpp"
#include "lowering/tile_expander.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

/// Past this many micro-ops, tiles are expanded as they run, so that memory doesn't grow with their number.
constexpr int64_t most_kept_ops = 8192;

/// Visits what runs once for each accumulator, `count` times in all.
void visit_ends(const TileCode& code, int64_t count, const TileOffset& reach,
                const std::function<void(const TileClass&)>& visit) {
  visit({{&code, code.prologue_end, code.body_begin}, count, reach});
  visit({{&code, code.body_end, static_cast<int>(code.ops.size())}, count, reach});
}

/// Without a loop over reduced tiles, each tile runs all of its code.
OpRange repeated_part(const TileCode& code, const TileGrid& grid) {
  if (grid.tiles_per_result() > 1) return {&code, code.body_begin, code.body_end};
  return {&code, code.prologue_end, static_cast<int>(code.ops.size())};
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
  segments_ = segments_of(*group_, grid_);
  for (int axis = 0; axis < tile.rank(); ++axis) {
    const Segment& last = segments_[axis].back();
    class_counts_.push_back(last.first_class + last.period);
  }
  if (volume(class_counts_) > options.sample) samples_ = options.sample;
  expand_classes();
}

void Tiling::expand_classes() {
  Interruption::check();
  TileExpander expander(*this);
  TileCode code;
  bool keep = sampled() || volume(class_counts_) <= most_kept_ops;
  int64_t kept_ops = 0;
  const auto expand = [&](const Dims& index) {
    expander.expand(grid_.box(index), code);
    kept_ops += std::ssize(code.ops);
    keep = keep && (sampled() || codes_.empty() || kept_ops <= most_kept_ops);
    if (keep) codes_.push_back(code);
  };
  for (int64_t sample = 0; sample < samples_; ++sample) {
    expand(sample_index(sample));
    if (kept_ops > most_kept_ops) samples_ = sample + 1;
  }
  if (!sampled()) for_each_index(class_counts_, [&](const Dims& index) { expand(members_of(index).first); });
  if (!keep) codes_ = std::vector<TileCode>();
  buffers_ = expander.buffers();
  has_gaps_ = expander.left_gaps();
  expanded_ops_ = kept_ops;
}

Tiling::Members Tiling::members_of(const Dims& class_index) const {
  Members members{class_index, class_index, class_index};
  for (int axis = 0; axis < class_index.rank(); ++axis) {
    const Segment& segment =
        *std::prev(std::ranges::upper_bound(segments_[axis], class_index[axis], {}, &Segment::first_class));
    members.first[axis] = segment.first + class_index[axis] - segment.first_class;
    members.counts[axis] = ceil_div(segment.first + segment.count - members.first[axis], segment.period);
    members.periods[axis] = segment.period;
  }
  return members;
}

Dims Tiling::sample_index(int64_t sample) const {
  // Steps that are roots of primes spread evenly, and fall in with no period of the grid. With one for each axis, all
  // tile shapes are sampled at about the same places, so none wins by luck.
  constexpr std::array<double, max_rank> primes = {5, 2, 3, 7, 11, 13, 17, 19};
  Dims index = grid_.counts();
  for (int axis = 0; axis < index.rank(); ++axis) {
    const double turns = (real(sample) + 0.5) * (std::sqrt(primes[axis]) + 1) / 2;
    index[axis] = static_cast<int64_t>((turns - std::floor(turns)) * real(index[axis]));
  }
  return index;
}

std::optional<Shape> Tiling::lanes() const {
  // Enough that an instruction's start-up hardly counts, and little beside the tile's own buffers.
  constexpr int64_t most_lanes = 4096;
  constexpr int64_t shortest_row = 64;
  if (grid_.tiles_per_result() == 1 || !group_->root().operation->reduction->lanewise ||
      layout() == RowLayout::as_written)
    return std::nullopt;
  Shape lanes = grid_.tile();
  for (int axis = 0; axis < lanes.rank(); ++axis) {
    const int64_t least = axis == lanes.rank() - 1 ? shortest_row : 1;
    while (grid_.reduced()[axis] && volume(lanes) > most_lanes && lanes[axis] > least)
      lanes[axis] = static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(lanes[axis] - 1)));
  }
  return lanes;
}

int64_t Tiling::placed_bytes(const LogicalBuffer& buffer) const {
  return round_up(buffer.bytes, std::max(buffer_alignment, group_->machine.model().block()));
}

std::shared_ptr<const Tiling> Tiling::with_partials(int partials) const {
  return std::make_shared<const Tiling>(group_, grid_.tile(), Options{options_.layout, partials, options_.sample});
}

int64_t Tiling::ub_bytes(int slots) const {
  int64_t bytes = 0;
  for (const LogicalBuffer& buffer : buffers_) {
    bytes = checked_add(bytes, checked_multiply(placed_bytes(buffer), buffer.rotates() ? slots : 1));
  }
  return bytes;
}

void Tiling::for_each_sample(int64_t parts, const std::function<void(const TileClass&)>& visit) const {
  for (int64_t sample = 0; sample < samples_; ++sample) {
    const int64_t weight = grid_.tiles() * (sample + 1) / samples_ - grid_.tiles() * sample / samples_;
    visit({repeated_part(codes_[sample], grid_), weight, {}});
  }
  if (grid_.tiles_per_result() > 1) visit_ends(codes_[0], grid_.result_tiles() * parts, {}, visit);
}

void Tiling::for_each_class(const Distribution& distribution,
                            const std::function<void(const TileClass&)>& visit) const {
  const int64_t parts = distribution.parts;
  if (sampled()) return for_each_sample(parts, visit);
  TileExpander expander(*this, codes_.empty() ? buffers_ : std::vector<LogicalBuffer>());
  TileCode transient;
  std::size_t next_code = 0;
  for_each_index(class_counts_, [&](const Dims& index) {
    const Members members = members_of(index);
    if (codes_.empty()) expander.expand(grid_.box(members.first), transient);
    const TileCode& code = codes_.empty() ? transient : codes_[next_code++];
    if (code.prologue_end > 0 && index == Dims::filled(index.rank(), 0))
      visit({{&code, 0, code.prologue_end}, distribution.cores, {}});

    TileOffset reach{};
    reach[part_entry] = parts - 1;
    int64_t results = 1;
    bool begins_results = grid_.tiles_per_result() > 1;
    for (int axis = 0; axis < index.rank(); ++axis) {
      reach[axis] = (members.counts[axis] - 1) * members.periods[axis] * grid_.tile()[axis];
      if (!grid_.reduced()[axis]) results *= members.counts[axis];
      if (grid_.reduced()[axis] && members.first[axis] > 0) begins_results = false;
    }
    visit({repeated_part(code, grid_), volume(members.counts), reach});
    if (begins_results) visit_ends(code, results * parts, reach, visit);
  });
}

}  // namespace tilelab::internal
