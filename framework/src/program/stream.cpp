// A kernel's micro-ops as runs of like tiles, made again for each reader. docs/architecture.md has a picture.
#include "program/stream.hpp"

#include "isa/operands.hpp"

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

Instruction MicroOpStream::instruction(const TileRun& run, int64_t tile, int op) const {
  const TileOffset offset = run.offset_of(tile);
  Instruction result{run.code->ops[op], run.core, run.code->origin, run.line};
  result.op.box.origin = moved(result.op.box.origin, run.code->offset_maps[op], offset);
  const auto slot = static_cast<int>((run.slot + tile) % slots());
  for_each_view(result.op, [&](View& view) { view.buffer = placement(view.buffer).in_slot(slot); });
  if (result.tile) {
    for (int axis = 0; axis < result.tile->rank(); ++axis) (*result.tile)[axis] += offset[axis];
  }
  return result;
}

bool ListedStream::walk(int /*walk_index*/, RunReader& reader) const {
  TileCode code{.ops = {MicroOp{}}, .offset_maps = {fixed_box}, .origin = {}, .body_begin = 0, .body_end = 1};
  TileRun run;
  run.code = &code;
  run.end_op = 1;
  return list([&](const Instruction& instruction) {
    code.ops[0] = instruction.op;
    code.origin = instruction.tile;
    run.core = instruction.core;
    run.line = instruction.line;
    return reader.read(run);
  });
}

void ListedStream::for_each_class(const std::function<void(const TileClass&)>& visit) const {
  ReadWith reader([&](const TileRun& run) {
    visit({static_cast<const OpRange&>(run)});
    return true;
  });
  walk(0, reader);
}

}  // namespace tilelab::internal
