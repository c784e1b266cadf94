// Whether a view stays inside its buffer.
#include "program/tile_code.hpp"

namespace tilelab::internal {

bool fits_buffer(const View& view, int64_t bytes) {
  int64_t first = view.offset;
  int64_t last = view.offset;
  for (int axis = 0; axis < view.rank(); ++axis) {
    int64_t span = 0;
    if (__builtin_mul_overflow(view.shape[axis] - 1, view.strides[axis], &span)) return false;
    int64_t& end = span < 0 ? first : last;
    if (__builtin_add_overflow(end, span, &end)) return false;
  }
  return first >= 0 && last < bytes / size_of(view.dtype);
}

}  // namespace tilelab::internal
