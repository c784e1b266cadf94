// Compares a machine with measurements, and fits the machine to them.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <tilelab/machine.hpp>
#include <tilelab/micro_op.hpp>
#include <tilelab/program.hpp>
#include <vector>

namespace tilelab {

/// The cycles of one micro-op on one tile, on an idle pipe, until its result has arrived.
struct Measurement {
  Opcode opcode = Opcode::ADD;
  /// A binary opcode whose second operand is a number, as in ADDS.
  bool with_number = false;
  DType dtype = DType::fp32;
  int64_t rows = 1;
  int64_t cols = 1;
  double cycles = 0;
  /// A CAST's result dtype. By default fp32, or fp16 from fp32.
  std::optional<DType> out_dtype{};
  /// For a transfer: the elements from one row's start to the next in global memory. By default `cols`.
  std::optional<int64_t> stride{};
  /// For a transfer: the elements between an aligned address and the first element.
  int64_t offset = 0;
  /// For a transfer: how many cores run it at the same time.
  int64_t cores = 1;
  /// For a transfer: `warm` hits the L2, and `cold` is one of a long stream of misses through a full L2.
  Cache cache = Cache::cold;
  /// For an MMAD, which multiplies `rows` by `depth` and `depth` by `cols`.
  int64_t depth = 0;
  /// For a transfer: `cube` loads a matrix into L1, or stores one from L0C.
  Unit unit = Unit::vector;
};

struct Measurements {
  std::vector<Measurement> rows;
  std::vector<std::string> warnings;
};

/// Reads CSV as docs/calibration.md describes it. An `Error` names the line and the column.
Measurements load_measurements(const std::filesystem::path& path);
Measurements parse_measurements(std::string bytes);

struct Calibration {
  struct Row {
    Measurement measured;
    int64_t predicted = 0;
    /// `predicted` over the measured cycles, minus 1.
    double error = 0;
  };
  struct Change {
    std::string key;
    double before = 0;
    double after = 0;
  };

  /// The machine that made the predictions.
  Machine machine;
  std::vector<Row> rows{};
  /// The mean and the maximum of the errors' magnitudes.
  double mean_error = 0;
  double max_error = 0;
  std::vector<Change> changed{};
  /// The keys of costs that the rows depend on but don't determine.
  std::vector<std::string> left_alone{};
  /// Warnings about rows that the machine can't have run as they are written.
  std::vector<std::string> warnings{};
};

/// How well `machine` predicts the measurements as it is.
Calibration check_machine(const Machine& machine, std::span<const Measurement> measurements);

/// Fits the costs that the measurements determine, and marks them as measured. All else stays as in `start`.
Calibration fit_machine(const Machine& start, std::span<const Measurement> measurements);

}  // namespace tilelab
