#pragma once

#include <initializer_list>
#include <tilelab/run.hpp>
#include <vector>

#include "command.hpp"

/// The flags that commands share, each group beside the function that reads it.
namespace tilelab::cli {

std::vector<Flag> all_of(std::initializer_list<std::vector<Flag>> groups);

Flag json_flag();

Flag plugin_flag();
/// The built-in operators and those of the plugins.
Registry read_operators(const Arguments& arguments);

/// A finite number of 0 or more.
std::optional<double> read_amount(const Arguments& arguments, const std::string& flag);

std::vector<Flag> machine_flags();

/// FILE, and what overrides it.
std::vector<Flag> experiment_flags();
Suite read_suite(const Arguments& arguments);
Overrides read_overrides(const Arguments& arguments);

/// How to run, and which files to read and write.
std::vector<Flag> execution_flags();
RunOptions read_run_options(const Arguments& arguments);

}  // namespace tilelab::cli
