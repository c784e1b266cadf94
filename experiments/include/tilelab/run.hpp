// Runs the cases of a suite, with overrides for what the file says.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tilelab/case_report.hpp>
#include <tilelab/suite.hpp>
#include <vector>

namespace tilelab {

/// Which cases to take, and what to use in place of the file's own settings.
struct Overrides {
  /// Empty takes them all.
  std::vector<std::string> cases{};
  /// Overrides both the experiment's schedule and each op's own, key by key.
  Schedule schedule{};
  std::optional<Machine> machine{};
  std::optional<Cache> cache{};
  Bindings symbols{};
  /// A tensor file for each of these inputs.
  std::map<std::string, std::filesystem::path> inputs{};
  /// Other files that the caller reads, such as plugins or a baseline. No output may replace one.
  std::vector<std::filesystem::path> also_read{};
  /// See `Machine::for_target`. Empty leaves each machine its own.
  std::string target{};

  /// `own`, or the machine that overrides it, for the target.
  Machine machine_for(const Machine& own) const {
    return target.empty() ? machine.value_or(own) : machine.value_or(own).for_target(target);
  }
};

struct ElementName {
  std::string tensor{};
  Dims index{};
};

/// Bounds on a search for schedules. One that is cut short gives the best so far.
struct SearchLimits {
  /// For all of it. Without this, each kernel gets a fixed amount of work, so the result is the same on any host.
  std::optional<double> seconds{};
  /// Another thread, or a signal handler, may set it.
  const std::atomic<bool>* stop = nullptr;
  /// Called with the share that is done, from 0 to 1, by one thread at a time.
  std::function<void(double)> progress{};
};

struct RunOptions {
  /// Holds no data, so it gives no outputs and verifies nothing.
  bool timing_only = false;
  bool verify = true;
  /// Host threads; 0 takes them all.
  int threads = 0;
  /// The folder for each output's .npy file. A file with `cases` gets a folder in it for each case.
  std::filesystem::path out{};
  /// Writes the outputs with their slack.
  bool padded = false;
  /// A Chrome trace. With several cases, each case's name goes before the extension.
  std::filesystem::path trace{};
  /// One self-contained page for all the cases.
  std::filesystem::path html{};
  /// For each of these outputs, a tensor file of its logical or padded shape that it must match.
  std::map<std::string, std::filesystem::path> expect{};
  Tolerance tolerance{};
  std::vector<ElementName> explain{};
  /// Data for these inputs, in place of what the experiment says.
  std::map<std::string, Tensor> tensors{};
  /// Leaves each output's elements in its report.
  bool keeps_outputs = false;
  /// For `tune`.
  SearchLimits search{};
  /// Given every report, it returns a failure for the `html` page to open with, such as a baseline's, or nothing.
  std::function<std::string(std::span<const CaseReport>)> html_failure{};
};

/// Lowers, simulates and checks each case. A case that fails says so in its report, and the others go on.
/// Throws `Error`, before anything runs, for overrides or options that don't suit the suite, and for an output file
/// that can't be written, or would replace an input or another output.
std::vector<CaseReport> run(const Suite& suite, const Overrides& overrides = {}, const RunOptions& options = {});

}  // namespace tilelab
