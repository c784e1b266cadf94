// The ways in which a tile can lie in the UB.
#pragma once

#include "lowering/tiling.hpp"

namespace tilelab::internal {

using Layouts = std::vector<std::shared_ptr<const Tiling>>;
/// Called for each expanded layout, whether or not it fits, with the work in micro-ops and the tiling. The tiling is
/// null if a tile had too many loads.
using ExpansionVisitor = std::function<void(int64_t, const Tiling*)>;

/// The tile's layouts that fit with the group's buffers: with rows on blocks and, where that differs, packed.
Layouts legal_layouts(const std::shared_ptr<const Group>& group, const Shape& tile, const Sampling& sampling = {},
                      const ExpansionVisitor& on_expansion = {});

/// How much of a tiling to expand for a first price.
Sampling sampling_of(const Group& group);

/// Whether the tile's own elements exceed the UB by so much that the tile isn't worth expanding.
bool is_far_too_large(const Group& group, const Shape& tile);

/// For a tile without a legal layout: a layout that fits the whole UB. Throws `Error` if there is none.
std::shared_ptr<const Tiling> illegal_layout(const std::shared_ptr<const Group>& group, const Shape& tile);

}  // namespace tilelab::internal
