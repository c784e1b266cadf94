// Decides whether views overlap: from their strides where possible, and otherwise element by element.
#include "analysis/overlap.hpp"

#include <algorithm>
#include <vector>

#include "isa/opcodes.hpp"
#include "isa/operands.hpp"
#include "tensor/strided_copy.hpp"

namespace tilelab::internal {
namespace {

struct ByteRange {
  int64_t from;
  int64_t to;
};

ByteRange byte_range(const View& view) {
  ByteRange range{view.offset, view.offset + 1};
  for (int axis = 0; axis < view.rank(); ++axis)
    (view.strides[axis] < 0 ? range.from : range.to) += (view.shape[axis] - 1) * view.strides[axis];
  return {range.from * size_of(view.dtype), range.to * size_of(view.dtype)};
}

template <typename Visit>
void for_each_byte(const View& view, const Visit& visit) {
  const int size = size_of(view.dtype);
  LoopNest<1>(view.shape, {view.strides}).for_each_outer(0, [&](const auto& offsets) {
    for (int byte = 0; byte < size; ++byte) visit((view.offset + offsets[0]) * size + byte);
  });
}

/// Each axis steps over all that the axes of shorter strides reach.
bool has_nested_strides(const View& view) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    int64_t reach = 0;
    for (int inner = 0; inner < view.rank(); ++inner) {
      if (inner != axis && std::abs(view.strides[inner]) <= std::abs(view.strides[axis]))
        reach += (view.shape[inner] - 1) * std::abs(view.strides[inner]);
    }
    if (view.shape[axis] > 1 && std::abs(view.strides[axis]) <= reach) return false;
  }
  return true;
}

}  // namespace

bool repeats_elements(const View& view) {
  if (has_nested_strides(view)) return false;
  std::vector<bool> written(byte_range(view).to);
  bool repeats = false;
  for_each_byte(view, [&](int64_t byte) {
    repeats = repeats || written[byte];
    written[byte] = true;
  });
  return repeats;
}

bool overwrites(const MicroOp& op, const View& source) {
  if (source.buffer != op.dst.buffer) return false;
  if (is_same_place(info(op.opcode).form == Form::pad ? op.dst.slice({op.at, source.shape}) : op.dst, source))
    return false;
  const ByteRange writes = byte_range(op.dst);
  const ByteRange reads = byte_range(source);
  if (writes.to <= reads.from || reads.to <= writes.from) return false;
  std::vector<bool> written(std::max(writes.to, reads.to));
  for_each_byte(op.dst, [&](int64_t byte) { written[byte] = true; });
  bool shared = false;
  for_each_byte(source, [&](int64_t byte) { shared = shared || written[byte]; });
  return shared;
}

}  // namespace tilelab::internal
