// Builders of the reductions that give a place.
#pragma once

#include <tilelab/function.hpp>

namespace tilelab {

struct ArgReduceOptions {
  int axis = -1;
  bool keepdims = false;
};

/// The place of the largest or the least element, as int64: the first of equals, and the first NaN if there is one.
Value argmax(const Value& input, const ArgReduceOptions& options = {});
Value argmin(const Value& input, const ArgReduceOptions& options = {});

}  // namespace tilelab
