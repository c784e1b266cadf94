// The program file, with the entries that only the runner understands.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <tilelab/program_file.hpp>
#include <tilelab/scalar.hpp>

#include "support/json.hpp"

namespace tilelab::internal {

/// Version 1 is version 2 without loops, and has the same defaults.
inline constexpr int program_version = 2;

/// By input: the `data` entry that says where its elements come from. Only the runner knows what an entry means.
using DataEntries = std::map<std::string, Json>;

void save_program(const std::filesystem::path& path, const Program& program, const DataEntries& data, bool unroll);
Program load_program(const std::filesystem::path& path, DataEntries& data);

}  // namespace tilelab::internal
