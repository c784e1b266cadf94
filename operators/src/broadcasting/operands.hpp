// The operands of an op that works element by element: tensors that broadcast as in NumPy, and perhaps a number.
#pragma once

#include <tilelab/elementwise.hpp>
#include <tilelab/operator.hpp>

namespace tilelab {

/// An operation with only its result, of `dtype`, and its access set. Throws `Error` if the inputs don't broadcast.
Operation broadcasting_operation(const Call& call, DType dtype);

/// The dtype that the tensor inputs from `first` on share. Throws `Error` if their dtypes differ.
DType shared_dtype(const Call& call, std::size_t first = 0);

/// The call's number operand as an element of `dtype`, if the call has a number.
std::optional<Bits> number_operand(const Call& call, DType dtype);

/// Loads the part of an input under the tile, and broadcasts it to the tile's shape.
View load_broadcast(Tile& tile, int input);

/// A number broadcast to the tile's shape, for an operand where the instruction takes no scalar.
View repeated_number(Tile& tile, Bits number, DType dtype);

/// Calls the built-in operator `name`. At most one operand may be a number.
Value call_elementwise(std::string_view name, const std::vector<ValueOrNumber>& operands, Attributes attributes = {});

}  // namespace tilelab
