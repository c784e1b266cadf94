// What a verifying run compares a program's tensors with.
#pragma once

#include <functional>
#include <span>
#include <tilelab/program.hpp>
#include <tilelab/tensor.hpp>
#include <vector>

namespace tilelab::internal {

/// What a tensor must hold.
struct Expected {
  Tensor logical;
  /// Any NaN matches any NaN, and either zero the other.
  bool computed = false;
  /// The allowed distance for each element, or none.
  std::vector<double> error_bound;
  std::optional<Bits> slack_value;
};

/// A run of one reduction alone, on terms that add up exactly in any order.
struct ExactPass {
  Program program;
  Tensor terms;
};

/// The reference for one tensor, in terms that name no operator.
struct Reference {
  /// It applies once this many kernels have run.
  int after_kernels = 0;
  std::vector<int> inputs;
  int result = 0;
  /// The host memory that `compute` may take.
  int64_t working_bytes = 0;
  std::function<Expected(std::span<const Tensor> inputs)> compute;
  /// Set where an error bound could hide a lost tile. It gives nothing if the reduction turns out to be no sum.
  std::function<std::optional<ExactPass>()> exact_pass{};
};

struct References {
  std::vector<Reference> in_order;
};

}  // namespace tilelab::internal
