// A tile's part in a product, whose buffers lie in the cube core's memories.
#include <tilelab/error.hpp>

#include "lowering/tile_expander.hpp"

namespace tilelab::internal {

View TileExpander::allocate_in(CoreMemory memory, const Shape& shape, DType dtype) {
  const bool is_loaded_ahead = memory == CoreMemory::l1 || memory == CoreMemory::workspace;
  const View view = draft_.allocate(shape, dtype, is_loaded_ahead ? BufferRole::in : BufferRole::staged);
  draft_.allocations.back().memory = memory;
  return view;
}

void TileExpander::load_to_l1(const View& dst, int input, const Box& box, MatrixSize matrix) {
  const MovingBox place = checked_place(input, box);
  if (dst.dtype != input_type(input).dtype()) throw Error("", "`load_to_l1` needs a view of the input's dtype.");
  append(
      {.opcode = Opcode::COPY_IN, .dst = dst, .tensor = tensor_of(node().inputs[input]), .box = box, .matrix = matrix},
      place.offsets());
}

void TileExpander::expand_product(const Product& product) {
  const Product::Sums sums = product.begin(*this);
  for (const View& view : sums) {
    if (accumulates_) draft_.allocations.at(view.buffer).role = BufferRole::accumulator;
  }
  draft_.code->body_begin = draft_.size();
  product.step(*this, sums);
  draft_.code->body_end = draft_.size();

  MicroOp store = product.finish(*this, sums);
  const MovingBox place =
      options_.partials ? place_of_partials(node().reduced()) : frame_.through(*member().store, node().type.shape());
  store.opcode = Opcode::COPY_OUT;
  store.tensor = options_.partials.value_or(member().tensor);
  store.box = place.box;
  if (options_.partials) {
    // The kernel that merges the parts narrows and applies ReLU.
    store.narrows.reset();
    store.relu = false;
  }
  append(store, place.offsets());
}

}  // namespace tilelab::internal
