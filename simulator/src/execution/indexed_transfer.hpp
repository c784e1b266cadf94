// Executes a load or a store that follows indices.
#pragma once

#include <functional>

#include "isa/operands.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {

/// Visits each index of the transfer in order, with its place among the operands' elements and the box that it moves.
/// `origin` is that of the transfer's box in this tile, and `indices` points to index zero of `b`. Throws `Fault` for
/// an index out of range.
void for_each_indexed_box(const MicroOp& op, const Dims& origin, const std::byte* indices,
                          const std::function<void(const Dims& place, const Box& box)>& visit);

/// `local` points to index zero of the operand in the UB.
void run_indexed_transfer(const MicroOp& op, const Dims& origin, const Storage& storage, std::byte* global,
                          std::byte* local, const std::byte* indices);

}  // namespace tilelab::internal
