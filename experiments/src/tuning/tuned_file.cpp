#include "tuning/tuned_file.hpp"

#include <tilelab/internal/machine_model.hpp>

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

Json tuned_experiment(const Case& source, const Experiment& experiment, const Tuning& tuning,
                      const std::filesystem::path& folder) {
  Json json = source.merged();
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
