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
  /// The cases to run. Empty selects every case.
  std::vector<std::string> cases{};
  /// Overrides both the experiment's schedule and each op's own, key by key.
  Schedule schedule{};
  std::optional<Machine> machine{};
  std::optional<Cache> cache{};
  Bindings symbols{};
  /// By input name, a tensor file to read the input from.
  std::map<std::string, std::filesystem::path> inputs{};
  /// Other files that the caller reads, such as plugins or a baseline. No output may replace any of them.
  std::vector<std::filesystem::path> also_read{};
  /// See `Machine::for_target`. If empty, each machine keeps its own target.
  std::string target{};

  /// The overriding machine, or else `own`, adapted to `target`.
  Machine machine_for(const Machine& own) const {
    return target.empty() ? machine.value_or(own) : machine.value_or(own).for_target(target);
  }
};

struct ElementName {
  std::string tensor{};
  Dims index{};
};

/// Bounds on a search for schedules. A search that is cut short gives the best schedule so far.
struct SearchLimits {
  /// The whole search's time limit. Without one, each kernel gets a fixed amount of work, so results match on any host.
  std::optional<double> seconds{};
  /// The search stops once this flag is true. Another thread, or a signal handler, may set it.
  const std::atomic<bool>* stop = nullptr;
  /// Called with the share that is done, from 0 to 1, by one thread at a time.
  std::function<void(double)> progress{};
};

struct RunOptions {
  /// Times the program without data, so the run gives no outputs and verifies nothing.
  bool timing_only = false;
  bool verify = true;
  /// The number of host threads. 0 uses every host core.
  int threads = 0;
  /// The folder for the outputs' .npy files. An experiment with `cases` gets a subfolder for each case.
  std::filesystem::path out{};
  /// Writes the outputs with their slack.
  bool padded = false;
  /// The Chrome trace to write. With several cases, each case's name goes before the extension.
  std::filesystem::path trace{};
  /// One self-contained page for all the cases.
  std::filesystem::path html{};
  /// By output name, a tensor file that the output must match, in its logical or padded shape.
  std::map<std::string, std::filesystem::path> expect{};
  Tolerance tolerance{};
  std::vector<ElementName> explain{};
  /// By input name, data to use in place of what the experiment says.
  std::map<std::string, Tensor> tensors{};
  /// Leaves each output's elements in its report.
  bool keeps_outputs = false;
  /// For `tune`.
  SearchLimits search{};
  /// Gets every report, and returns a failure to show atop the `html` page, such as a baseline's, or an empty string.
  std::function<std::string(std::span<const CaseReport>)> html_failure{};
};

/// Lowers, simulates and checks each case. A case that fails says so in its report, and the others go on.
/// Throws `Error`, before anything runs, for overrides or options that don't suit the suite, and for an output file
/// that can't be written, or would replace an input or another output.
std::vector<CaseReport> run(const Suite& suite, const Overrides& overrides = {}, const RunOptions& options = {});

}  // namespace tilelab
