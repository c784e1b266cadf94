#include "tuning/tuned_file.hpp"

#include "machine/machine_model.hpp"
#include "run/output_paths.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// Replaces all but `fuse`.
void set_schedule(Json& owner, const Schedule* tuned) {
  Json schedule;
  if (tuned != nullptr)
    schedule = Json::Object{{"tile", Json::list(tuned->tile)}, {"cores", *tuned->cores}, {"buffers", *tuned->buffers}};
  if (const Json* given = owner.find("schedule"); given != nullptr && given->find("fuse") != nullptr)
    schedule["fuse"] = *given->find("fuse");
  owner.erase("schedule");
  if (!schedule.is_null()) owner["schedule"] = std::move(schedule);
}

}  // namespace

Json moved_experiment(const Case& source, const std::filesystem::path& folder) {
  // Text that is none of `names` is a path.
  const auto rebase = [&](Json& entry, const std::vector<std::string>& names) {
    const auto* text = entry.as<std::string>();
    if (text == nullptr || std::ranges::find(names, lower_case(*text)) != names.end()) return;
    entry = path_from(folder, source.file().path.parent_path() / *text);
  };
  const std::vector<std::string> machines = Machine::builtin_names();
  Json json = source.merged();
  if (json.find("machine") != nullptr) rebase(json["machine"], machines);
  if (const Json* sweep = json.find("sweep"); sweep != nullptr && sweep->find("machine") != nullptr) {
    if (auto* entries = json["sweep"]["machine"].as<Json::Array>()) {
      for (Json& entry : *entries) rebase(entry, machines);
    }
  }
  if (auto* inputs = json.find("inputs") != nullptr ? json["inputs"].as<Json::Object>() : nullptr) {
    for (Json::Member& input : *inputs) {
      if (input.value.find("data") != nullptr) rebase(input.value["data"], {"arange"});
    }
  }
  return json;
}

Json tuned_experiment(const Case& source, const Experiment& experiment, const Tuning& tuning,
                      const std::filesystem::path& folder) {
  Json json = moved_experiment(source, folder);
  json["name"] = source.name();
  json["machine"] = machine_entry(experiment.machine);
  json["cache"] = to_string(experiment.options.cache);
  for (const auto& [symbol, value] : experiment.options.symbols) json["symbols"][symbol] = value;
  for (Json::Member& input : *json["inputs"].as<Json::Object>()) {
    if (input.value.is_null()) continue;
    input.value.erase("data");
    if (Json data = data_entry(experiment.graph.data.at(input.key), input.key, folder); !data.is_null())
      input.value["data"] = std::move(data);
  }

  // Fused ops take the schedule of their kernel's last op.
  const std::map<std::string, Schedule> schedules(tuning.schedules.begin(), tuning.schedules.end());
  const bool one_kernel = schedules.size() == 1;
  set_schedule(json, one_kernel ? &schedules.begin()->second : nullptr);
  if (experiment.options.forced.fuse) json["schedule"]["fuse"] = *experiment.options.forced.fuse;
  for (Json& op : *json["ops"].as<Json::Array>()) {
    const auto own = schedules.find(*op["out"].as<std::string>());
    if (experiment.options.forced.fuse) op.erase("schedule");
    set_schedule(op, one_kernel || own == schedules.end() ? nullptr : &own->second);
  }
  return json;
}

}  // namespace tilelab::internal
