// Reads each index as the scalar unit would, and moves its box.
#include "execution/indexed_transfer.hpp"

#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "execution/vector/vector_op.hpp"
#include "support/unaligned.hpp"

namespace tilelab::internal {

void for_each_indexed_box(const MicroOp& op, const Dims& origin, const std::byte* indices,
                          const std::function<void(const Dims&, const Box&)>& visit) {
  const IndexedPart part(op);
  const int64_t length = op.box.shape[op.axis];
  for_each_index(part.indices, [&](const Dims& place) {
    const std::byte* const stored = indices + (op.b.offset_of(place) - op.b.offset) * size_of(op.b.dtype);
    const int64_t index =
        op.b.dtype == DType::int64 ? load_unaligned<int64_t>(stored) : load_unaligned<std::int32_t>(stored);
    if (index < -length || index >= length) {
      throw Fault(fmt::format("fault in {}: the index {} at {} lies outside an axis of {}.", to_string(op.opcode),
                              index, to_string(place), length));
    }
    Box box{origin, part.box.shape};
    box.origin[op.axis] += index < 0 ? index + length : index;
    for (int axis = 0; axis < place.rank(); ++axis) {
      if (part.axes[axis] >= 0) box.origin[static_cast<int>(part.axes[axis])] += place[axis];
    }
    visit(place, box);
  });
}

void run_indexed_transfer(const MicroOp& op, const Dims& origin, const Storage& storage, std::byte* global,
                          std::byte* local, const std::byte* indices) {
  const View& view = main_view(op);
  const IndexedPart part(op);
  const View held = View::dense(0, view.dtype, part.box.shape);
  std::vector<std::byte> sums(op.adds ? volume(held.shape) * size_of(view.dtype) : 0);
  std::optional<VectorOp> add;
  if (op.adds) add.emplace(MicroOp{Opcode::ADD, held, held, {1, view.dtype, 0, held.shape, part.strides}});
  for_each_indexed_box(op, origin, indices, [&](const Dims& place, const Box& box) {
    std::byte* const elements = local + (view.offset_of(place) - view.offset) * size_of(view.dtype);
    if (op.opcode == Opcode::COPY_IN) return storage.read(global, box, elements, part.strides);
    if (!add) return storage.write(global, box, elements, part.strides);
    storage.read(global, box, sums.data(), held.strides);
    (*add)(sums.data(), sums.data(), elements);
    storage.write(global, box, sums.data(), held.strides);
  });
}

}  // namespace tilelab::internal
