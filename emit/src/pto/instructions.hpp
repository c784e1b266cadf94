// Prints one micro-op as a PTO instruction, with the loops that it needs.
#pragma once

#include <bitset>

#include "program/loop_tree.hpp"
#include "pto/source_text.hpp"

namespace tilelab::internal {

/// Where in a kernel's source a micro-op is printed.
struct Scope {
  SourceText& source;
  const Program& program;
  const Kernel& kernel;
  /// By tensor, the name of the parameter that points to its storage.
  const std::vector<std::string>& parameters;
  /// The entries of `TileOffset` that have a variable here.
  std::bitset<zero_entry + 1> indices{};

  /// The variable's name for an entry of `TileOffset`.
  static std::string index_name(int entry);
  /// Adds `factor` times how far a box has moved on one of its axes.
  void add_movement(Sum& sum, const AxisOffset& offset, int64_t factor) const;
  /// The address of a view's first element within the view's memory, in the current slot.
  Sum address_of(const View& view) const;
};

/// The C++ type of an element.
std::string_view element_type(DType dtype);
/// A tile of the UB, as the prelude's `ub` makes it. A `pitch` of 0 asks for the smallest pitch.
std::string ub_tile(DType dtype, int64_t rows, int64_t width, int64_t pitch, const Sum& address);

void print_transfer(const Scope& scope, const MicroOp& op, const OffsetMap& offset_map);
void print_vector_op(const Scope& scope, const MicroOp& op);
/// Prints any micro-op of a cube core. Throws `Error` if the micro-op exceeds a limit of PTO's.
void print_cube_op(const Scope& scope, const MicroOp& op, const OffsetMap& offset_map);

}  // namespace tilelab::internal
