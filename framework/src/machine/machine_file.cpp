// Reads and writes machine files.
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "machine/machine_model.hpp"
#include "support/json_reader.hpp"
#include "support/text.hpp"
#include "tensor/dtypes.hpp"

namespace tilelab::internal {
namespace {

constexpr int machine_version = 1;

bool is_under(std::string_view key, std::string_view prefix) {
  return key.starts_with(prefix) && (key.size() == prefix.size() || key[prefix.size()] == '.');
}

/// The keys that may stand in the object at `prefix`.
std::vector<std::string> keys_under(const std::vector<ParameterSlot>& slots, const std::string& prefix) {
  std::vector<std::string> keys;
  if (prefix.empty())
    keys = {"version", "name", "description", "base", "target", "dtypes", "casts", "memories", "pipes", "sources"};
  if (prefix.starts_with("pipes.") && prefix != "pipes.") keys = {"from", "to"};
  for (const ParameterSlot& slot : slots) {
    if (!slot.key.starts_with(prefix)) continue;
    const std::string key = slot.key.substr(prefix.size(), slot.key.find('.', prefix.size()) - prefix.size());
    if (keys.empty() || keys.back() != key) keys.push_back(key);
  }
  return keys;
}

/// The field of a dotted key, if it is there. Each object on the way is checked for unknown keys, once.
std::optional<Field> find_parameter(const Field& root, const std::vector<ParameterSlot>& slots, std::string_view key,
                                    std::set<std::string>& checked) {
  std::optional<Field> field = root;
  std::string prefix;
  for (const std::string_view part : split(key, ".")) {
    if (checked.insert(prefix).second) field->allow_only(keys_under(slots, prefix));
    field = field->find(part);
    if (!field) break;
    prefix.append(part).push_back('.');
  }
  return field;
}

Source parse_source(std::string_view text) {
  for (const Source source : {Source::measured, Source::published, Source::assumed}) {
    if (lower_case(text) == to_string(source)) return source;
  }
  throw Error("", unknown("source", text, {"measured", "published", "assumed"}));
}

/// An entry marks a parameter or all those under it, and the longest matching key wins.
void read_sources(const Field& sources, const std::vector<ParameterSlot>& slots) {
  auto entries = sources.members();
  std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry.first.size(); });
  for (const auto& [prefix, field] : entries) {
    const Source source = field.parsed(parse_source);
    bool known = false;
    for (const ParameterSlot& slot : slots) {
      if (!is_under(slot.key, prefix)) continue;
      known = true;
      if (slot.get() != nullptr) slot.set({slot.get()->value, source});
    }
    if (!known) field.locate([&, &key = prefix] { return slot_named(slots, key); });
  }
}

DTypeSet read_dtypes(const Field& list) {
  DTypeSet dtypes;
  for (const Field& item : list.items()) dtypes.set(index_of(item.parsed(parse_dtype)));
  return dtypes;
}

Json dtypes_json(const DTypeSet& dtypes) {
  Json list = Json::array();
  for (const DType dtype : all_dtypes) {
    if (dtypes[index_of(dtype)]) list.push_back(to_string(dtype));
  }
  return list;
}

/// An entry replaces the base machine's entry for that opcode or dtype.
void read_instruction_set(const Field& root, MachineModel& model) {
  if (const auto dtypes = root.find("dtypes")) {
    for (const auto& [name, list] : dtypes->members()) {
      const Opcode opcode = list.locate([&, &text = name] { return parse_opcode(text); });
      model.dtypes[index_of(opcode)] = read_dtypes(list);
    }
  }
  if (const auto casts = root.find("casts")) {
    for (const auto& [name, list] : casts->members()) {
      const DType from = list.locate([&, &text = name] { return parse_dtype(text); });
      model.casts[index_of(from)] = read_dtypes(list);
    }
  }
  if (const auto instructions = root.find("instructions")) {
    for (const auto& [name, costs] : instructions->members()) {
      for (const auto& entry : costs.members()) admit_dtype_costs(model, "instructions." + name + "." + entry.first);
    }
  }
}

/// A file without a base may predate the chip's rules, and then takes the default machine's. The default machine's own
/// file has the rules.
MachineModel model_without_base(const Field& root) {
  MachineModel model;
  const bool has_rules = root.find("dtypes").has_value();
  if (!has_rules) model.dtypes = Machine().model().dtypes;
  // An old file also lacks costs for newer opcodes.
  const std::optional<Field> instructions = root.find("instructions");
  for (const OpcodeInfo& kind : all_opcodes().subspan(index_of(has_rules ? Opcode::WHERE : Opcode::COL_MIN) + 1)) {
    if (is_transfer(kind.pipe) || (instructions && instructions->find(kind.name))) continue;
    const std::size_t opcode = index_of(kind.opcode);
    model.instructions[opcode] = Machine().model().instructions[opcode];
    for (CostsByDType& costs : model.instructions[opcode]) {
      for (const auto term : instruction_terms) {
        if (costs.usual.*term) (costs.usual.*term)->source = Source::assumed;
      }
    }
  }
  if (!root.find("casts")) model.casts = Machine().model().casts;
  return model;
}

}  // namespace

Machine machine_from_json(const Json& json) {
  const Field root(json);
  root.require_version(machine_version);
  const std::optional<Field> base = root.find("base");
  auto model = std::make_shared<MachineModel>(base ? base->parsed(Machine::named).model() : model_without_base(root));
  model->name = root.find("name") ? root["name"].string() : "";
  model->description = root.find("description") ? root["description"].string() : "";
  if (const auto target = root.find("target")) model->target = target->parsed(parse_target);

  read_instruction_set(root, *model);
  read_added_rows(root, *model);
  const std::vector<ParameterSlot> slots = parameter_slots(*model);
  std::set<std::string> checked;
  for (const ParameterSlot& slot : slots) {
    if (const auto field = find_parameter(root, slots, slot.key, checked)) {
      slot.set({field->number(), Source::assumed});
    } else if (base || slot.is_of_added_row) {
      continue;
    } else if (slot.has_default) {
      slot.set({Machine().get(slot.key).value, Source::assumed});
    } else if (slot.fixed != nullptr) {
      throw Error(slot.key, R"(is missing. Give it, or start from a built-in machine with "base": "ascend910b".)");
    }
  }
  if (root.find("cores") && !root.find("cube_cores")) model->pair_cores();
  if (const auto sources = root.find("sources")) read_sources(*sources, slots);
  return Machine(model);
}

Machine read_machine_entry(const Field& entry, const std::filesystem::path& folder) {
  if (!entry.is_object()) return entry.parsed([&](const std::string& name) { return Machine::find(name, folder); });
  const Machine machine = entry.locate([&] { return machine_from_json(entry.json()); });
  return machine.name().empty() ? machine.renamed("custom", machine.description()) : machine;
}

Json machine_entry(const Machine& machine) {
  const std::vector<std::string> names = Machine::builtin_names();
  const bool builtin = std::ranges::find(names, machine.name()) != names.end() &&
                       Machine::named(machine.name()).for_target(machine.target()).hash() == machine.hash();
  if (!builtin) return machine_to_json(machine);
  if (machine.target() == targets[0].name) return machine.name();
  return {{"base", machine.name()}, {"name", machine.name()}, {"target", machine.target()}};
}

Json machine_to_json(const Machine& machine) {
  MachineModel model = machine.model();
  Json json = {{"version", machine_version}, {"name", model.name}, {"description", model.description}};
  if (model.target.name != targets[0].name) json["target"] = model.target.name;
  Json sources;
  for (const ParameterSlot& slot : parameter_slots(model)) {
    const Parameter* parameter = slot.get();
    if (parameter == nullptr) continue;
    Json* place = &json;
    for (const std::string_view part : split(slot.key, ".")) place = &(*place)[part];
    const auto whole = static_cast<int64_t>(parameter->value);
    *place = static_cast<double>(whole) == parameter->value ? Json(whole) : Json(parameter->value);
    sources[slot.key] = to_string(parameter->source);
  }
  write_added_rows(model, json);
  json["dtypes"] = json["casts"] = Json::object();
  for (const OpcodeInfo& kind : all_opcodes()) {
    if (const auto& dtypes = model.dtypes[index_of(kind.opcode)])
      json["dtypes"][std::string(kind.name)] = dtypes_json(*dtypes);
  }
  for (const DType from : all_dtypes) {
    if (model.casts[index_of(from)].any())
      json["casts"][std::string(to_string(from))] = dtypes_json(model.casts[index_of(from)]);
  }
  json["sources"] = std::move(sources);
  return json;
}

}  // namespace tilelab::internal
