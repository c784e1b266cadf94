#include <cstring>

#include "wrong_elements.hpp"

namespace tilelab::internal {
namespace {

constexpr std::size_t listed_elements = 5;

Bits bits_at(const Tensor& tensor, int64_t position) {
  const int size = size_of(tensor.dtype());
  Bits bits = 0;
  std::memcpy(&bits, tensor.bytes().data() + position * size, size);
  return bits;
}

Dims index_at(int64_t position, const Shape& shape) {
  Dims index = shape;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

void find_writers(const Program& program, int tensor, Mismatch& mismatch) {
  for (const Kernel& kernel : program.kernels) {
    kernel.for_each_instruction([&](const Instruction& instruction) {
      if (instruction.op.opcode != Opcode::COPY_OUT || instruction.op.tensor != tensor) return true;
      for (WrongElement& element : mismatch.first) {
        if (!instruction.op.box.contains(element.index)) continue;
        element.tile = instruction.tile.value_or(instruction.op.box.origin);
        element.core = instruction.core;
      }
      return true;
    });
  }
}

}  // namespace

std::optional<Mismatch> find_mismatch(const Program& program, int tensor, const Tensor& got, const Tensor& expected,
                                      const Excuse& excuse) {
  const int64_t elements = volume(got.shape());
  const DType dtype = got.dtype();
  const int size = size_of(dtype);
  Mismatch mismatch{program.tensors[tensor].name, dtype, 0, {}, {}};
  constexpr int64_t chunk = 256;
  for (int64_t start = 0; start < elements; start += chunk) {
    const int64_t end = std::min(start + chunk, elements);
    if (std::memcmp(got.bytes().data() + start * size, expected.bytes().data() + start * size, (end - start) * size) ==
        0)
      continue;
    for (int64_t position = start; position < end; ++position) {
      const Bits mine = bits_at(got, position);
      const Bits right = bits_at(expected, position);
      if (mine == right || excuse(position, to_number(mine, dtype), to_number(right, dtype))) continue;
      ++mismatch.count;
      if (mismatch.first.size() < listed_elements)
        mismatch.first.push_back({index_at(position, got.shape()), mine, right, {}, {}});
    }
  }
  if (mismatch.count == 0) return std::nullopt;
  find_writers(program, tensor, mismatch);
  return mismatch;
}

}  // namespace tilelab::internal
