// Builders of the reductions that give an index.
#pragma once

#include <tilelab/function.hpp>

namespace tilelab {

struct ArgReduceOptions {
  int axis = -1;
  bool keepdims = false;
};

/// The index of the largest or smallest element, as int64. The first of equals wins, and the first NaN beats all.
Value argmax(const Value& input, const ArgReduceOptions& options = {});
Value argmin(const Value& input, const ArgReduceOptions& options = {});

}  // namespace tilelab
