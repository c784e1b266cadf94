// The commands, and the options that the flags fill in. command_line.cpp says which command takes which.
#pragma once

#include <tilelab/emit.hpp>
#include <tilelab/sweep.hpp>

namespace tilelab::cli {

enum class ExitStatus { success = 0, failure = 1, bad_input = 2 };

struct Options {
  /// The positional arguments.
  std::filesystem::path file;
  std::vector<std::filesystem::path> reports;
  /// The value of --machine as it was typed. `overrides` has the machine itself.
  std::string machine;
  std::vector<std::filesystem::path> plugins;
  Overrides overrides;
  RunOptions run;
  SweepOptions sweep;
  EmitOptions emit;

  std::filesystem::path save;
  std::filesystem::path csv;
  std::filesystem::path baseline;
  std::optional<double> max_regress;
  std::vector<std::string> ops;
  std::optional<DType> dtype;
  /// `model` takes a list of values for each symbol.
  std::map<std::string, std::vector<int64_t>> sizes;
  bool tune = false;
  bool strict = false;
  bool all = false;
  bool unroll = false;
  bool check = false;
  bool keys = false;
  bool json = false;
  bool verbose = false;
};

/// The built-in operators and those of the plugins.
Registry read_operators(const Options& options);
/// `file`, as an experiment, a suite or an ONNX model.
Suite read_suite(const Options& options);

ExitStatus run_command(const Options& options);
ExitStatus lower_command(const Options& options);
ExitStatus emit_command(const Options& options);
ExitStatus replay_command(const Options& options);
ExitStatus tune_command(const Options& options);
ExitStatus sweep_command(const Options& options);
ExitStatus merge_command(const Options& options);
ExitStatus calibrate_command(const Options& options);
ExitStatus import_command(const Options& options);
ExitStatus model_command(const Options& options);
ExitStatus compare_command(const Options& options);
ExitStatus ops_command(const Options& options);
ExitStatus machines_command(const Options& options);
ExitStatus schema_command(const Options& options);

}  // namespace tilelab::cli
