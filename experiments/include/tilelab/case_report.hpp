#pragma once

#include <optional>
#include <span>
#include <string>
#include <tilelab/explain.hpp>
#include <tilelab/mismatch.hpp>
#include <tilelab/program.hpp>
#include <tilelab/report.hpp>
#include <vector>

namespace tilelab {

/// `error` is bad input; `fault` is a program that the simulated hardware stopped.
enum class Status : std::uint8_t { ok, mismatch, fault, error };

struct OutputReport {
  std::string name{};
  TensorType type{};
  /// It was compared with `expected` or, like all that it is made from, with the reference, and nothing differed.
  bool verified = false;
  /// The earliest wrong tensor that it is, or is made from.
  std::optional<Mismatch> mismatch{};
  /// The tensor file that it was compared with, if any.
  std::string expected{};
};

/// What came of one case. After an error or a fault, only `name`, `status` and `error` are set.
struct CaseReport {
  std::string name{};
  Status status = Status::ok;
  std::string error{};
  std::vector<std::string> warnings{};
  std::string machine{};
  std::string machine_hash{};
  Cache cache = Cache::cold;
  Report report{};
  std::vector<OutputReport> outputs{};
  /// Host time for lowering, executing and timing.
  double simulate_seconds = 0;
  std::vector<Explanation> explanations{};

  bool ran() const { return status == Status::ok || status == Status::mismatch; }
};

/// The document that `tilelab run --json` prints.
std::string to_json(std::span<const CaseReport> reports);
/// A block of figures for one case, or a table for several. It leaves out the messages of errors and warnings.
std::string to_text(std::span<const CaseReport> reports);

}  // namespace tilelab
