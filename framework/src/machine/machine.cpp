// Finds, changes and hashes machines.
#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "machine/machine_model.hpp"
#include "support/json_reader.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {

/// The files of configs/machines/, embedded by the build.
std::map<std::string_view, std::string_view> machine_files();

}  // namespace internal

std::string_view to_string(Source source) {
  constexpr std::array<std::string_view, 3> names = {"measured", "published", "assumed"};
  return names[static_cast<std::size_t>(source)];
}

Machine::Machine() {
  static const Machine usual = named("ascend910b");
  model_ = usual.model_;
}

std::vector<std::string> Machine::builtin_names() {
  std::vector<std::string> names;
  for (const auto& file : internal::machine_files()) names.push_back(std::filesystem::path(file.first).stem());
  return names;
}

Machine Machine::named(std::string_view name) {
  const auto files = internal::machine_files();
  const auto found = files.find(internal::lower_case(name) + ".json");
  if (found == files.end()) throw Error("", internal::unknown("machine", name, builtin_names()));
  return internal::machine_from_json(internal::parse_json(found->second));
}

Machine Machine::load(const std::filesystem::path& path) {
  auto model = std::make_shared<internal::MachineModel>(
      internal::in_file(path, [&] { return internal::machine_from_json(internal::load_json(path)); }).model());
  if (model->name.empty()) model->name = path.stem();
  model->file = path;
  return Machine(model);
}

Machine Machine::find(std::string_view name_or_path, const std::filesystem::path& folder) {
  const std::vector<std::string> names = builtin_names();
  if (std::ranges::find(names, internal::lower_case(name_or_path)) != names.end()) return named(name_or_path);
  const std::filesystem::path path = folder / name_or_path;
  std::error_code ignored;
  if (name_or_path.find_first_of("./") != std::string_view::npos || std::filesystem::is_regular_file(path, ignored)) {
    return load(path);
  }
  throw Error("", internal::unknown("machine", name_or_path, names) + " Or give the path of a machine file.");
}

const std::string& Machine::name() const { return model_->name; }
const std::string& Machine::description() const { return model_->description; }
int Machine::cores() const { return static_cast<int>(model_->cores.value); }
int Machine::cube_cores() const { return model_->cores_of(Unit::cube); }

double Machine::clock_mhz() const { return model_->clock_mhz.value; }
std::int64_t Machine::ub_bytes() const { return static_cast<std::int64_t>(model_->memories[0].bytes.value); }

std::vector<Pipe> Machine::pipes() const {
  std::vector<Pipe> pipes;
  for (const internal::PipeRow& row : model_->pipes) pipes.push_back(row.pipe);
  return pipes;
}

std::vector<std::string> Machine::keys() const {
  internal::MachineModel model = *model_;
  std::vector<std::string> result;
  for (const internal::ParameterSlot& slot : parameter_slots(model)) {
    if (slot.get() != nullptr) result.push_back(slot.key);
  }
  return result;
}

Parameter Machine::get(std::string_view key) const {
  internal::MachineModel model = *model_;
  const auto slots = parameter_slots(model);
  const Parameter* parameter = slot_named(slots, key).get();
  if (parameter == nullptr) throw Error(std::string(key), name() + " has no such term. Add it with `with`.");
  return *parameter;
}

Machine Machine::with(std::string_view key, double value, Source source) const {
  auto model = std::make_shared<internal::MachineModel>(*model_);
  admit_dtype_costs(*model, key);
  const auto slots = parameter_slots(*model);
  slot_named(slots, key).set({value, source});
  if (key == "cores") model->pair_cores();
  return Machine(model);
}

Machine Machine::renamed(std::string name, std::string description) const {
  auto model = std::make_shared<internal::MachineModel>(*model_);
  model->name = std::move(name);
  model->description = std::move(description);
  return Machine(model);
}

internal::Target internal::parse_target(std::string_view name) {
  std::vector<std::string> names;
  for (const Target& target : targets) {
    if (target.name == lower_case(name)) return target;
    names.emplace_back(target.name);
  }
  throw Error("", unknown("target", name, names));
}

Machine Machine::for_target(std::string_view target) const {
  auto model = std::make_shared<internal::MachineModel>(*model_);
  model->target = internal::parse_target(target);
  return Machine(model);
}

std::string_view Machine::target() const { return model_->target.name; }

std::string Machine::to_json() const { return internal::pretty(internal::machine_to_json(*this)); }

std::string Machine::hash() const {
  internal::MachineModel model = *model_;
  // FNV-1a, because reports store the hash and std::hash may change between builds.
  std::uint32_t state = 2166136261U;
  const auto take = [&](const std::string& text) {
    for (const char letter : text) state = (state ^ static_cast<unsigned char>(letter)) * 16777619U;
  };
  for (const internal::ParameterSlot& slot : parameter_slots(model)) {
    if (slot.get() != nullptr) take(fmt::format("{}={};", slot.key, slot.get()->value));
  }
  for (const internal::PipeRow& row : model.pipes) take(row.key.starts_with("pipes.") ? row.from + ">" + row.to : "");
  take(std::string(target()));
  for (const auto& dtypes : model.dtypes) take(dtypes ? dtypes->to_string() : "all");
  for (const auto& targets : model.casts) take(targets.to_string());
  return fmt::format("{:08x}", state);
}

}  // namespace tilelab
