// Whether views of the UB share bytes. The chip gives no order to the elements of one micro-op, so a result that
// depends on an order is undefined.
#pragma once

#include <tilelab/micro_op.hpp>

namespace tilelab::internal {

/// Whether the view reaches some element twice. Both functions require views that lie inside their buffers.
bool repeats_elements(const View& view);

/// Whether `op` writes bytes of `source`, other than each element in its own place.
bool overwrites(const MicroOp& op, const View& source);

}  // namespace tilelab::internal
