// What a verifying run compares a program's tensors with.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <tilelab/program.hpp>
#include <tilelab/tensor.hpp>
#include <vector>

namespace tilelab::internal {

/// What one op of a kernel must have made.
struct Expected {
  std::string op;
  /// The tensor that holds the op's result. -1 if the result stayed in the UB, and `tapped` then holds it.
  int tensor = -1;
  Tensor tapped{};
  Tensor logical{};
  /// Any NaN matches any NaN, and either zero the other.
  bool computed = false;
  /// The allowed distance for each element, or none.
  std::vector<double> error_bound{};
  std::optional<Bits> slack_value{};
};

/// Input tensors, by the node of the op's result and then by the node of the input.
using KeptInputs = std::map<int, std::map<int, Tensor>>;

/// How a reference looks inside a kernel: it runs a copy that also stores, untimed, what some of its ops make.
struct Tapping {
  const Program& program;
  std::function<std::map<std::string, Tensor>(const Program&, const std::map<std::string, Tensor>&)> run;
  /// The inputs of decomposed ops, kept from the kernel that reads them until the last part has run.
  KeptInputs& kept;
  /// If false, only inexact ops are tapped, since the reference must continue from the exact values that they gave.
  bool every_op = false;
};

/// A run of one reduction alone, on terms that add up exactly in any order.
struct ExactPass {
  Program program;
  Tensor terms;
};

/// The reference for one kernel's ops, in terms that name no operator.
struct Reference {
  /// The reference applies once this many kernels have run.
  int after_kernels = 0;
  std::vector<int> inputs;
  std::vector<int> results;
  /// The host memory that `compute` may take.
  int64_t working_bytes = 0;
  /// Passes `check` each op that is stored or tapped, producers first.
  std::function<void(std::span<const Tensor> inputs, const Tapping&, const std::function<void(const Expected&)>& check)>
      compute;
  /// Set where an error bound could hide a lost tile. Returns nothing if the reduction turns out not to be a sum.
  std::function<std::optional<ExactPass>()> exact_pass{};
};

/// The bytes that no program for a graph can avoid.
struct NeededTraffic {
  double read = 0;
  double written = 0;
  /// Whether every cut has a kernel that both reads and writes much, which slows the memory.
  bool mixes = false;
};

/// What a lowered program remembers of its graph.
struct References {
  std::vector<Reference> in_order;
  NeededTraffic traffic{};
};

}  // namespace tilelab::internal
