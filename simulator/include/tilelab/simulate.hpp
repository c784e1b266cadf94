// Executes and times a program.
#pragma once

#include <map>
#include <string>
#include <tilelab/mismatch.hpp>
#include <tilelab/program.hpp>
#include <tilelab/report.hpp>
#include <tilelab/tensor.hpp>
#include <vector>

namespace tilelab {

using Tensors = std::map<std::string, Tensor>;

struct SimulateOptions {
  /// Makes the run fault on reads of bytes never written, and compare each kernel's result with its reference.
  bool verify = true;
  /// Host threads; 0 takes them all. Results and cycles don't depend on the count.
  int threads = 0;
};

struct Result {
  Report report;
  Tensors outputs;
  /// Whether every kernel was compared with a reference. What differed is in `mismatches`.
  bool compared = false;
  std::vector<Mismatch> mismatches;
  /// For a hand-written program: outputs left partly unwritten, and tensors that one kernel both loads and stores.
  std::vector<std::string> warnings;
  /// Host time for executing and timing, without allocating and verifying.
  double host_seconds = 0;

  bool verified() const { return compared && mismatches.empty(); }
};

/// Executes and times the program. An input may have any layout and slack, but must have the shape and dtype that
/// the program expects. Throws `Error` for bad inputs or too little host memory, and `Fault` for a bad access.
Result simulate(const Program& program, const Tensors& inputs, const SimulateOptions& options = {});

/// The same report as `simulate` gives, without any data.
Report time_program(const Program& program, int threads = 0);

/// Throws `Error` if the program's tensors, inputs included, wouldn't fit the host's free memory.
/// Call it before making large inputs.
void require_host_memory(const Program& program, const SimulateOptions& options = {});

}  // namespace tilelab
