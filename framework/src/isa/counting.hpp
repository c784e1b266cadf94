// Counts up along a row. Only the scalar unit can count, so it makes the first repeat, and each further step doubles
// what has been counted.
#pragma once

#include <algorithm>
#include <tilelab/micro_op.hpp>

namespace tilelab::internal {

/// An int32 element. Larger values wrap, as the arithmetic on them does.
constexpr Bits int32_bits(int64_t value) { return static_cast<std::uint32_t>(value); }

/// Passes `emit` the micro-ops that fill one row of int32 with `first`, `first` + 1 and so on.
template <typename Emit>
void count_up(const View& row, int64_t first, const Emit& emit) {
  constexpr int64_t repeat = 64;
  const int axis = row.rank() - 1;
  const int64_t length = row.shape[axis];
  emit({.opcode = Opcode::IOTA, .dst = row.slice(axis, 0, std::min(repeat, length)), .number = int32_bits(first)});
  for (int64_t done = repeat; done < length; done *= 2) {
    const int64_t more = std::min(done, length - done);
    emit({.opcode = Opcode::ADD,
          .dst = row.slice(axis, done, more),
          .a = row.slice(axis, 0, more),
          .number = int32_bits(done)});
  }
}

}  // namespace tilelab::internal
