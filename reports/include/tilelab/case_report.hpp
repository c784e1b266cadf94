// What came of running one case, and its text and JSON.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <tilelab/explain.hpp>
#include <tilelab/mismatch.hpp>
#include <tilelab/program.hpp>
#include <tilelab/report.hpp>
#include <tilelab/schedule.hpp>
#include <tilelab/tensor.hpp>
#include <vector>

namespace tilelab {

/// `error` is bad input; `fault` is a program that the simulated hardware stopped.
enum class Status : std::uint8_t { ok, mismatch, fault, error };

struct OutputReport {
  std::string name{};
  TensorType type{};
  /// Whether the output matched `expected`, or it and every tensor that it is made from matched the reference.
  bool verified = false;
  /// The earliest wrong tensor among the output and the tensors that it is made from.
  std::optional<Mismatch> mismatch{};
  /// The tensor file that the output was compared with, if any.
  std::string expected{};
  /// The output's elements, if `RunOptions::keeps_outputs` is set.
  std::optional<Tensor> tensor{};
};

/// What a search for the fastest schedule did.
struct Tuning {
  /// Each kernel's schedule, by the name of the kernel's last op.
  std::vector<std::pair<std::string, Schedule>> schedules{};
  int64_t cycles = 0;
  int64_t default_cycles = 0;
  /// How many schedules got a lower bound, and how many of them that bound left worth timing.
  int64_t candidates = 0;
  int64_t timed = 0;
  /// Why the result stays above `bound_cycles`.
  std::string gap_reason{};
  double search_seconds = 0;
  /// False if a limit ended the search while schedules were left to try.
  bool complete = true;
};

/// A change of schedule that was timed, and is faster.
struct Suggestion {
  /// The schedule overrides the experiment's schedules, as the command's flags do.
  Schedule schedule{};
  int64_t cycles = 0;

  /// The words of the command's flags for `schedule`.
  std::vector<std::string> flags() const;
};

/// What came of one case. After an error or a fault, only `name`, `status`, `error` and `count` are set.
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
  std::optional<Tuning> tuning{};
  /// How many nodes of a model the case stands for.
  int64_t count = 1;
  /// The fastest comes first.
  std::vector<Suggestion> suggestions{};

  bool ran() const { return status == Status::ok || status == Status::mismatch; }
};

/// The total time of the cases that ran, each weighted by its `count`.
double total_us(std::span<const CaseReport> reports);

/// The document that `tilelab run --json` prints.
std::string to_json(std::span<const CaseReport> reports);
/// A block of figures for one case, or a table for several. It leaves out the messages of errors and warnings.
std::string to_text(std::span<const CaseReport> reports);

}  // namespace tilelab
