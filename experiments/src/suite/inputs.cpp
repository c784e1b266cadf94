// Where an input's data comes from, and the tensors made from it.
#include "suite/inputs.hpp"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <tilelab/tensor_file.hpp>

#include "suite/stable_hash.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

UniformData read_uniform(const Field& field, std::uint64_t seed) {
  const std::vector<Field> ends = field.items();
  if (ends.size() != 2) field.expected("[low, high]");
  const UniformData data{ends[0].number(), ends[1].number(), seed};
  if (!std::isfinite(data.low) || !std::isfinite(data.high) || data.low > data.high) {
    field.expected("two finite numbers, the lower first");
  }
  return data;
}

DataSource read_generator(const Field& field, std::uint64_t seed) {
  field.allow_only({"uniform", "seed"});
  if (const auto given = field.find("seed")) seed = given->integer(0, std::numeric_limits<int64_t>::max());
  if (const auto range = field.find("uniform")) return read_uniform(*range, seed);
  return RandomData{seed};
}

struct TensorMaker {
  const GlobalTensor& input;
  std::vector<std::string>& warnings;

  Tensor operator()(const RandomData& data) const {
    if (!input.seeds_below) return Tensor::random(input.type, data.seed);
    return Tensor::uniform(input.type, 0, static_cast<double>(*input.seeds_below - 1), data.seed);
  }
  Tensor operator()(const UniformData& data) const {
    return Tensor::uniform(input.type, data.low, data.high, data.seed);
  }
  Tensor operator()(const ArangeData& /*data*/) const { return Tensor::arange(input.type); }
  Tensor operator()(const std::filesystem::path& path) const {
    return load_tensor(path, input.type, input.name, &warnings);
  }
};

Tensor make_input(const GlobalTensor& input, const DataSources& sources, std::vector<std::string>& warnings) {
  const auto given = sources.find(input.name);
  const DataSource source = given != sources.end() ? given->second : RandomData{stable_hash(input.name)};
  return under_key("inputs." + shortened(input.name) + ".data", [&] {
    return std::visit(TensorMaker{input, warnings}, source);
  });
}

}  // namespace

DataSource read_data_source(const Field& input, const std::string& name, const std::filesystem::path& folder) {
  const auto data = input.is_string() ? std::nullopt : input.find("data");
  if (!data) return RandomData{stable_hash(name)};
  if (data->is_object()) return read_generator(*data, stable_hash(name));
  if (!data->is_string() || data->string().empty())
    data->expected(R"(a file's path, "arange" or {"uniform": [low, high]})");
  if (lower_case(data->string()) == "arange") return ArangeData{};
  return folder / data->string();
}

std::string path_from(const std::filesystem::path& folder, const std::filesystem::path& path) {
  std::error_code failure;
  const std::filesystem::path relative =
      std::filesystem::relative(std::filesystem::absolute(path), std::filesystem::absolute(folder / "."), failure);
  return failure || relative.empty() ? std::filesystem::absolute(path) : relative;
}

Json data_entry(const DataSource& source, const std::string& name, const std::filesystem::path& folder) {
  if (std::holds_alternative<ArangeData>(source)) return "arange";
  if (const auto* path = std::get_if<std::filesystem::path>(&source)) return path_from(folder, *path);
  const auto* uniform = std::get_if<UniformData>(&source);
  const std::uint64_t seed = uniform != nullptr ? uniform->seed : std::get<RandomData>(source).seed;
  Json entry;
  if (uniform != nullptr) entry["uniform"] = Json::array({uniform->low, uniform->high});
  if (seed != stable_hash(name)) entry["seed"] = seed;
  return entry;
}

Tensors make_inputs(const Program& program, const DataSources& sources, std::vector<std::string>& warnings,
                    Tensors inputs) {
  for (const GlobalTensor& tensor : program.tensors) {
    if (tensor.is_input && !inputs.contains(tensor.name))
      inputs.emplace(tensor.name, make_input(tensor, sources, warnings));
  }
  return inputs;
}

}  // namespace tilelab::internal
