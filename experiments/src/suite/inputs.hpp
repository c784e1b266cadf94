// Where an input's data comes from, and the tensors made from it.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <tilelab/simulate.hpp>
#include <variant>

#include "support/json_reader.hpp"

namespace tilelab::internal {

struct RandomData {
  std::uint64_t seed;
};

struct UniformData {
  double low;
  double high;
  std::uint64_t seed;
};

struct ArangeData {};

/// Where an input's elements come from.
using DataSource = std::variant<RandomData, UniformData, ArangeData, std::filesystem::path>;
using DataSources = std::map<std::string, DataSource>;

/// Reads the `data` key of `input`, the field that declares the input. A path is relative to `folder`.
DataSource read_data_source(const Field& input, const std::string& name, const std::filesystem::path& folder);

/// How a file in `folder` refers to `path`.
std::string path_from(const std::filesystem::path& folder, const std::filesystem::path& path);

/// The `data` entry that reads back as `source` from a file in `folder`. Null if `source` is the default.
Json data_entry(const DataSource& source, const std::string& name, const std::filesystem::path& folder);

/// Adds a tensor for each program input that `inputs` lacks. An input without a source is random, seeded by its name.
Tensors make_inputs(const Program& program, const DataSources& sources, std::vector<std::string>& warnings,
                    Tensors inputs = {});

}  // namespace tilelab::internal
