// Builders of the ops that follow indices, update a part of a tensor, or run along an axis.
#pragma once

#include <tilelab/selection.hpp>

namespace tilelab {

// Indices are int32 or int64, and negative ones count from the end.

/// Like `numpy.take`, so it also serves as an embedding lookup.
Value gather(const Value& input, const Value& indices, int axis = 0);
/// As `torch.gather`.
Value gather_elements(const Value& input, const Value& indices, int axis = 0);

enum class ScatterReduce : std::uint8_t { none, add };

/// `input` with its slices at `indices` replaced by `updates`, or with `updates` added, in the order of the indices.
Value scatter(const Value& input, const Value& indices, const Value& updates, int axis = 0,
              ScatterReduce reduce = ScatterReduce::none);
/// `input` with the box at `starts` replaced by `update`. Steps must be positive.
Value update_slice(const Value& input, const Value& update, DimList starts, const SliceOptions& options = {});

Value cumsum(const Value& input, int axis = -1);

/// Resamples one axis to `length`. `attributes` takes the op's other attributes, such as `mode`: see `tilelab ops`.
Value resize(const Value& input, int axis, int64_t length, Attributes attributes = {});

}  // namespace tilelab
