// Shows how one element of a result came to be.
#pragma once

#include <tilelab/simulate.hpp>

namespace tilelab {

/// One micro-op of the tile, and a few elements of the UB just after it.
struct ExplainedStep {
  /// The micro-op, as `describe` prints it.
  std::string text;
  int64_t start_cycle = 0;
  int64_t cycles = 0;
  /// The line in a program file, or 0.
  int64_t line = 0;
  /// The buffer that the micro-op wrote or, for a store, read. The view starts at `byte_offset` in the UB, and has
  /// `strides`.
  std::string buffer;
  int64_t byte_offset = 0;
  Dims strides;
  /// The view's index of the explained element, or of an element that it is made from. Absent if the step has no part
  /// in the element.
  std::optional<Dims> focus;
  /// Part of the view, at most 1 long on all but its last two axes, and its elements in row-major order.
  Box window;
  DType dtype = DType::fp32;
  std::vector<Bits> elements;
};

/// How one element came to be.
struct Explanation {
  std::string tensor;
  Dims index;
  DType dtype = DType::fp32;
  Bits value = 0;
  /// The kernel that wrote the element. Absent, like the fields below, if no micro-op writes it.
  std::optional<int> kernel;
  std::vector<std::string> ops;
  int core = 0;
  std::optional<Dims> tile;
  std::vector<ExplainedStep> steps;
  /// Whether the element also depends on what the steps found in the UB, such as an accumulator.
  bool depends_on_earlier_steps = false;
};

/// Runs the program up to the store of one element of an output or an intermediate. Throws `Error` for an unknown
/// name, or an index outside its shape.
Explanation explain(const Program& program, const Tensors& inputs, const std::string& tensor, const Dims& index);

std::string to_text(const Explanation& explanation);

}  // namespace tilelab
