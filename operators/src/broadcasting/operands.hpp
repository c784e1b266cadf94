// The operands of an op that works element by element: tensors that broadcast as in NumPy, and perhaps a number.
#pragma once

#include <tilelab/elementwise.hpp>
#include <tilelab/operator.hpp>

namespace tilelab {

/// Sets the result, in `dtype`, and the access. Throws `Error` if the tensor inputs don't broadcast.
Operation broadcasting_operation(const Call& call, DType dtype);

/// Throws `Error` unless the tensor inputs from `first` on have one dtype, which it returns.
DType shared_dtype(const Call& call, std::size_t first = 0);

/// The call's number as an element of `dtype`, if it has one.
std::optional<Bits> number_operand(const Call& call, DType dtype);

/// An input under the tile, repeated to the tile's shape.
View load_broadcast(Tile& tile, int input);

/// A number as an operand of the tile's shape, for a place where the instruction takes none.
View repeated_number(Tile& tile, Bits number, DType dtype);

/// Calls the built-in operator `name`. At most one operand may be a number.
Value call_elementwise(std::string_view name, const std::vector<ValueOrNumber>& operands, Attributes attributes = {});

}  // namespace tilelab
