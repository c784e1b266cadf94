// Builders of the ops that follow indices, update a part of a tensor, or run along an axis.
#pragma once

#include <tilelab/selection.hpp>

namespace tilelab {

// Indices are int32 or int64, and negative ones count from the end.

/// As `numpy.take`, so also an embedding.
Value gather(const Value& input, const Value& indices, int axis = 0);
/// As `torch.gather`.
Value gather_elements(const Value& input, const Value& indices, int axis = 0);

enum class ScatterReduce : std::uint8_t { none, add };

/// `input` with the slices at `indices` replaced by those of `updates`, or added to, in the order of the indices.
Value scatter(const Value& input, const Value& indices, const Value& updates, int axis = 0,
              ScatterReduce reduce = ScatterReduce::none);
/// `input` with the box at `starts` replaced by `update`. Steps must be positive.
Value update_slice(const Value& input, const Value& update, DimList starts, const SliceOptions& options = {});

Value cumsum(const Value& input, int axis = -1);

/// Gives one axis another length. `attributes` are the others that `tilelab ops` lists, such as `mode`.
Value resize(const Value& input, int axis, int64_t length, Attributes attributes = {});

}  // namespace tilelab
