// Loads an experiment file, and splits it into cases over its defaults.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <tilelab/suite.hpp>
#include <unordered_map>

#include "report/log.hpp"
#include "suite/experiment.hpp"
#include "suite/suite_file.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

constexpr int newest_file_version = 1;

const std::vector<std::string>& experiment_keys() {
  static const std::vector<std::string> keys = {"inputs",  "ops",     "outputs", "schedule", "symbols",
                                                "machine", "cache",   "sweep",   "name",     "description",
                                                "version", "$schema", "count"};
  return keys;
}

void check_header(const Field& object, const std::vector<std::string>& keys) {
  object.require_version(newest_file_version);  // first, since a newer version may have other keys
  object.allow_only(keys);
  for (const char* key : {"name", "description"}) {
    if (const auto text = object.find(key)) text->string();
  }
  if (const auto count = object.find("count")) count->integer(1, INT32_MAX);
}

const std::string* name_in(const Json& object) {
  const Json* name = find_member(object, "name");
  return name != nullptr ? name->get_ptr<const std::string*>() : nullptr;
}

std::string case_name(const SuiteFile& file, const Json& own, std::optional<std::size_t> index) {
  if (const std::string* name = name_in(own)) return *name;
  const std::string* suite_name = name_in(file.document);
  const std::string stem = suite_name != nullptr ? *suite_name : file.path.stem().string();
  return index ? fmt::format("{}-{}", stem, *index) : stem;
}

std::vector<Case> listed_cases(const SuiteFile& file, const Field& list) {
  std::vector<Case> cases;
  std::unordered_map<std::string, std::size_t> places;
  for (const Field& item : list.items()) {
    const std::size_t index = cases.size();
    const std::string& name = cases.emplace_back(file, item.json(), index).name();
    if (const auto [earlier, is_new] = places.emplace(name, index); !is_new) {
      item.fail(fmt::format("cases[{}] is also named {}. Give each case its own name.", earlier->second, quote(name)));
    }
  }
  if (cases.empty()) list.fail("the list is empty. Add an experiment to it.");
  return cases;
}

}  // namespace

Case::Case(const SuiteFile& file, const Json& own, std::optional<std::size_t> index)
    : file_(&file),
      own_(&own),
      place_(index ? fmt::format("cases[{}]", *index) : ""),
      name_(case_name(file, own, index)) {}

void Case::check_keys() const { check_header(Field(*own_), experiment_keys()); }

std::optional<Field> Case::find(std::string_view key) const {
  const Json* value = find_member(*own_, key);
  if (value == nullptr) value = find_member(file_->document, key);
  if (value == nullptr) return std::nullopt;
  return Field(*value, std::string(key));
}

int64_t Case::count() const {
  try {
    const auto count = find("count");
    return count ? count->integer(1, INT32_MAX) : 1;
  } catch (const Error&) {
    return 1;  // `check_keys` reports the bad count
  }
}

Field Case::operator[](std::string_view key) const {
  const auto field = find(key);
  return field ? *field : Field(*own_)[key];
}

Json Case::merged() const {
  Json experiment = {{"name", name_}};
  for (const std::string& key : experiment_keys()) {
    if (const auto field = find(key); field && key != "name") experiment[key] = field->json();
  }
  return experiment;
}

std::vector<NamedFile> Case::named_files() const {
  using Place = Json::json_pointer;
  std::vector<NamedFile> files;
  // Text that is none of `names` is a path.
  const auto add = [&](const Json* entry, const std::vector<std::string>& names, const Place& place, std::string role) {
    const auto* text = entry != nullptr ? entry->get_ptr<const std::string*>() : nullptr;
    if (text != nullptr && std::ranges::count(names, lower_case(*text)) == 0)
      files.push_back({place, file_->path.parent_path() / *text, std::move(role)});
  };
  const std::vector<std::string> builtin = Machine::builtin_names();
  if (const auto machine = find("machine")) add(&machine->json(), builtin, Place("/machine"), "a machine file");
  const auto sweep = find("sweep");
  const Json* machines = sweep ? find_member(sweep->json(), "machine") : nullptr;
  for (std::size_t index = 0; machines != nullptr && machines->is_array() && index < machines->size(); ++index)
    add(&machines->at(index), builtin, Place("/sweep/machine") / index, "a machine file");
  if (const auto inputs = find("inputs"); inputs && inputs->is_object()) {
    for (const auto& [name, input] : inputs->json().items())
      add(find_member(input, "data"), {"arange"}, Place("/inputs") / name / "data", "the data of " + quote(name));
  }
  return files;
}

Error Case::located(const Error& error) const {
  const std::string file = file_->path.string();
  if (place_.empty() || !error.file().empty()) return error.in_file(file);

  // An option or a default isn't written under this case, so the error's key must not point into the case.
  const std::string root = error.key().substr(0, error.key().find_first_of(".["));
  const bool is_default = find_member(*own_, root) == nullptr && find_member(file_->document, root) != nullptr;
  if (is_default || root.starts_with(option_name("")))
    return {fmt::format("{} (for {})", error.key(), place_), error.message(), file};
  return error.under(place_).in_file(file);
}

bool is_onnx_file(const std::filesystem::path& path) { return lower_case(path.string()).ends_with(".onnx"); }

SuiteFile::SuiteFile(std::filesystem::path file_path, Json content, Registry registry)
    : path(std::move(file_path)), document(std::move(content)), operators(std::move(registry)) {
  const Field root(document);
  if (!root.is_object()) root.expected(R"(an object with "inputs" and "ops", or with "cases")");
  std::vector<std::string> keys = experiment_keys();
  keys.insert(keys.begin(), "cases");
  check_header(root, keys);

  if (const auto list = root.find("cases")) {
    cases = listed_cases(*this, *list);
  } else {
    cases.emplace_back(*this, document, std::nullopt);
  }
}

}  // namespace internal

Suite Suite::load(const std::filesystem::path& path, const Registry& operators) {
  Suite suite(internal::in_file(
      path, [&] { return std::make_shared<const internal::SuiteFile>(path, internal::load_json(path), operators); }));
  internal::log_step(path.string(), "read " + internal::counted(std::ssize(suite.file().cases), "case"));
  return suite;
}

Suite Suite::parse(std::string_view json, const Registry& operators) {
  return Suite(std::make_shared<const internal::SuiteFile>("", internal::parse_json(json), operators));
}

Function Suite::function() const { return internal::read_graph(file_->cases.front()).function; }

std::vector<std::string> Suite::case_names() const {
  std::vector<std::string> names;
  for (const internal::Case& source : file_->cases) names.push_back(source.name());
  return names;
}

}  // namespace tilelab
