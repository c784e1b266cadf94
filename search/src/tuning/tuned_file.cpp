// Writes tuned schedules back into an experiment.
#include "tuning/tuned_file.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include <tilelab/simulate.hpp>

#include "graph/graph.hpp"
#include "machine/machine_model.hpp"
#include "suite/graph_writer.hpp"

namespace tilelab::internal {
namespace {

/// Replaces every key of the owner's schedule except `fuse`.
void set_schedule(Json& owner, const Schedule* tuned) {
  Json schedule;
  if (tuned != nullptr) schedule = schedule_json(*tuned);
  if (const Json* given = find_member(owner, "schedule"); given != nullptr && find_member(*given, "fuse") != nullptr)
    schedule["fuse"] = given->at("fuse");
  owner.erase("schedule");
  if (!schedule.is_null()) owner["schedule"] = std::move(schedule);
}

/// Whether the kernel's schedule gives the same cycles as the whole graph's schedule. It may not: each op then takes
/// the tile too, which may cut the rows of a reduction inside the kernel.
bool suits_the_whole_graph(Experiment experiment, const Tuning& tuning) try {
  experiment.options.forced = tuning.schedules[0].second.over(experiment.options.forced);
  return time_program(experiment.lowered()).cycles == tuning.cycles;
} catch (const Error&) {
  return false;
}

/// The longest of the user's names that a part's name begins with.
std::string owner_of(std::string part, const std::set<std::string>& written) {
  while (!written.contains(part) && part.find('.') != std::string::npos) part.erase(part.rfind('.'));
  return part;
}

void write_tuning(Json& json, const Experiment& experiment, const Tuning& tuning) {
  // Fused ops take the schedule of their kernel's last op.
  const std::map<std::string, Schedule> schedules(tuning.schedules.begin(), tuning.schedules.end());
  const bool one_kernel = schedules.size() == 1 && suits_the_whole_graph(experiment, tuning);
  // Without tuned schedules, the default schedule stands, with the settings that the flags fixed.
  const Schedule& forced = experiment.options.forced;
  const bool keeps_flags = schedules.empty() && !schedule_json(forced).empty();
  set_schedule(json, one_kernel ? &schedules.begin()->second : keeps_flags ? &forced : nullptr);
  if (experiment.options.forced.fuse) json["schedule"]["fuse"] = *experiment.options.forced.fuse;
  std::set<std::string> written;
  for (const Node& node : experiment.graph.function.graph().nodes) written.insert(node.name);
  for (Json& op : json["ops"]) {
    const auto own = schedules.find(op["out"].get<std::string>());
    if (experiment.options.forced.fuse) op.erase("schedule");
    set_schedule(op, one_kernel || own == schedules.end() ? nullptr : &own->second);
    // A decomposed op may run in several kernels, whose last ops are named "OP.PART".
    const std::string prefix = op["out"].get<std::string>() + ".";
    for (auto part = schedules.lower_bound(prefix);
         !one_kernel && part != schedules.end() && part->first.starts_with(prefix); ++part) {
      if (owner_of(part->first, written) + "." == prefix && !written.contains(part->first))
        op["schedule"]["parts"][part->first.substr(prefix.size())] = schedule_json(part->second);
    }
  }
}

}  // namespace

Json moved_experiment(const Case& source, const std::filesystem::path& folder) {
  Json json = source.merged();
  for (const NamedFile& file : source.named_files()) json[file.place] = path_from(folder, file.path);
  return json;
}

Json rescheduled_experiment(const Case& source, const Experiment& experiment, const Tuning& tuning) {
  const Json written = source.merged();
  Json json = written;
  write_tuning(json, experiment, tuning);
  // An op's schedule is emptied, not removed, as it may hold comments.
  for (std::size_t op = 0; op < written["ops"].size(); ++op) {
    if (find_member(written["ops"][op], "schedule") != nullptr) json["ops"][op].emplace("schedule", Json::object());
  }
  return json;
}

void write_settings(Json& json, const Experiment& experiment, const std::optional<Tuning>& tuning) {
  json["machine"] = machine_entry(experiment.machine);
  json["cache"] = to_string(experiment.options.cache);
  for (const auto& [symbol, value] : experiment.options.symbols) json["symbols"][symbol] = value;
  const Schedule schedule = experiment.options.forced.over(experiment.schedule);
  if (tuning) return write_tuning(json, experiment, *tuning);
  if (schedule != Schedule()) json["schedule"] = schedule_json(schedule);
}

Json standalone_experiment(const Case& source, const Experiment& experiment, const Tuning& tuning,
                           const std::filesystem::path& folder) {
  Json json = moved_experiment(source, folder);
  for (auto& [name, input] : json["inputs"].get_ref<Json::object_t&>()) {
    if (input.is_null()) continue;
    if (input.is_object()) input.erase("data");
    Json data = data_entry(experiment.graph.data.at(name), name, folder);
    if (data.is_null()) continue;
    // A pasted type has no place for data.
    if (input.is_string()) input = function_json(experiment.graph.function)["inputs"][name];
    input["data"] = std::move(data);
  }
  write_settings(json, experiment, tuning);
  return json;
}

}  // namespace tilelab::internal
