// Tracks written bytes, so that a read of an unwritten byte can fault.
#include "analysis/written_bytes.hpp"

#include <cstring>

#include "tensor/storage.hpp"
#include "tensor/strided_copy.hpp"

namespace tilelab::internal {
namespace {

/// Calls `visit(first byte, bytes)` for each contiguous run of the view.
template <typename Visit>
void for_each_byte_run(int64_t base, const View& view, const Visit& visit) {
  const int size = size_of(view.dtype);
  const LoopNest<1> nest(view.shape, {view.strides});
  const bool contiguous = nest.loops[0].strides[0] == 1;
  const int64_t bytes = (contiguous ? nest.loops[0].count : 1) * size;
  nest.for_each_outer(contiguous ? 1 : 0,
                      [&](const auto& offsets) { visit(base + (view.offset + offsets[0]) * size, bytes); });
}

template <typename Visit>
void for_each_piece_view(const TensorType& type, const Box& box, const Visit& visit) {
  const Storage storage(type);
  storage.for_each_piece(box, [&](const Box& piece) {
    visit(storage.address(piece.origin), View{0, type.dtype(), 0, piece.shape, storage.strides()});
  });
}

}  // namespace

void WrittenBytes::mark(int64_t base, const View& view) {
  for_each_byte_run(base, view, [&](int64_t first, int64_t bytes) { std::memset(&flags_[first], 1, bytes); });
}

bool WrittenBytes::covers(int64_t base, const View& view) const {
  bool all = true;
  for_each_byte_run(
      base, view, [&](int64_t first, int64_t bytes) { all = all && std::memchr(&flags_[first], 0, bytes) == nullptr; });
  return all;
}

void WrittenBytes::mark(const TensorType& type, const Box& box) {
  for_each_piece_view(type, box, [&](int64_t base, const View& view) { mark(base, view); });
}

bool WrittenBytes::covers(const TensorType& type, const Box& box) const {
  bool all = true;
  for_each_piece_view(type, box, [&](int64_t base, const View& view) { all = all && covers(base, view); });
  return all;
}

}  // namespace tilelab::internal
