// Compares a run's cycles with those of an earlier report.
#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <tilelab/baseline.hpp>
#include <tilelab/version.hpp>

#include "report/report_json.hpp"
#include "report/table.hpp"
#include "support/arithmetic.hpp"
#include "support/json_reader.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace {

std::string_view verdict_of(const CycleChange& change) {
  if (!change.after) return "missing";
  if (!change.before) return "new";
  if (change.regressed) return "regressed";
  return *change.after == *change.before ? "same" : *change.after < *change.before ? "faster" : "slower";
}

std::string change_text(const CycleChange& change) {
  if (!change.before || !change.after || *change.before == 0) return "-";
  return fmt::format("{:+.2f}%", 100 * internal::real(*change.after - *change.before) / internal::real(*change.before));
}

bool is_one_sided(const CycleChange& change) { return !change.before || !change.after; }

std::string changes_table(const std::vector<CycleChange>& changes) {
  using internal::Table;
  const auto cycles = [](const std::optional<int64_t>& value) { return value ? internal::grouped(*value) : "-"; };
  Table table({{"case"},
               {"baseline", Table::Align::right},
               {"now", Table::Align::right},
               {"change", Table::Align::right},
               {""}});
  for (const CycleChange& change : changes) {
    table.add({internal::shortened(change.name), cycles(change.before), cycles(change.after), change_text(change),
               std::string(verdict_of(change))});
  }
  return table.text();
}

std::string baseline_conclusion(const BaselineComparison& comparison) {
  std::string text;
  for (const std::string& note : comparison.notes) text += fmt::format("Note: {}\n", note);
  const int64_t unmatched = std::ranges::count_if(comparison.changes, is_one_sided);
  if (unmatched == std::ssize(comparison.changes))
    return text +
           "No case was compared, which fails: none ran both then and now. Keep the cases' names, or make a new "
           "baseline.\n";
  if (unmatched > 0) {
    text += fmt::format(
        "Only one side has {}, which {}.\n", internal::counted(unmatched, "case"),
        comparison.strict ? "fails a strict comparison" : "fails only with " + internal::option_name("strict"));
  }
  const int64_t regressed = std::ranges::count(comparison.changes, true, &CycleChange::regressed);
  return text + fmt::format("{} more than {}% slower than the baseline.\n",
                            regressed == 0 ? "No case is"
                                           : internal::counted(regressed, "case") + (regressed == 1 ? " is" : " are"),
                            comparison.max_regress_percent);
}

}  // namespace

bool BaselineComparison::failed() const {
  return std::ranges::any_of(changes, &CycleChange::regressed) || std::ranges::all_of(changes, is_one_sided) ||
         (strict && std::ranges::any_of(changes, is_one_sided));
}

Baseline Baseline::load(const std::filesystem::path& path) {
  return internal::in_file(path, [&] {
    const internal::Json json = internal::load_json(path, internal::max_report_bytes);
    const internal::Field root(json);
    const auto text = [](const internal::Field& object, std::string_view key) {
      return object.find(key) ? object[key].string() : "";
    };
    if (!root.find("tool_version"))
      root.fail("is no report. Make one with `tilelab run` and " + internal::option_name("json") + ".");
    root.require_version(internal::report_version);
    Baseline baseline;
    baseline.tool_version_ = text(root, "tool_version");
    for (const internal::Field& entry : root["cases"].items()) {
      const bool ran = text(entry, "status") != "error";
      baseline.entries_.push_back({entry["name"].string(),
                                   ran ? std::optional(entry["cycles"].integer(0, INT64_MAX)) : std::nullopt,
                                   text(entry, "machine"), text(entry, "machine_hash"), text(entry, "cache")});
    }
    return baseline;
  });
}

BaselineComparison Baseline::compare(std::span<const CaseReport> reports, double max_regress_percent,
                                     const std::vector<std::string>& only) const {
  using internal::shortened;
  std::map<std::string_view, const Entry*> unseen;
  for (const Entry& entry : entries_) unseen.emplace(entry.name, &entry);
  std::set<std::string> notes;
  if (tool_version_ != version())
    notes.insert(
        fmt::format("the baseline is from tilelab {}, and this is version {}.", shortened(tool_version_), version()));

  BaselineComparison comparison{max_regress_percent, {}, {}};
  for (const CaseReport& report : reports) {
    if (!report.ran()) continue;
    CycleChange& change = comparison.changes.emplace_back(CycleChange{report.name, {}, report.report.cycles});
    const auto found = unseen.extract(report.name);
    if (found.empty() || !found.mapped()->cycles) continue;
    const Entry& then = *found.mapped();
    change.before = then.cycles;
    change.regressed =
        100 * internal::real(*change.after - *change.before) > max_regress_percent * internal::real(*change.before);
    if (then.machine_hash != report.machine_hash) {
      notes.insert(fmt::format("the machine differs: {} ({}) in the baseline, {} ({}) now.", shortened(then.machine),
                               shortened(then.machine_hash), shortened(report.machine), report.machine_hash));
    }
    if (!then.cache.empty() && then.cache != to_string(report.cache)) {
      notes.insert(fmt::format("the cache differs: {} in the baseline, {} now.", shortened(then.cache),
                               to_string(report.cache)));
    }
  }
  for (const Entry& entry : entries_) {
    const bool wanted = only.empty() || std::ranges::find(only, entry.name) != only.end();
    if (wanted && unseen.contains(entry.name)) comparison.changes.push_back({entry.name, entry.cycles, {}});
  }
  comparison.notes = {notes.begin(), notes.end()};
  return comparison;
}

std::string to_text(const BaselineComparison& comparison) {
  return changes_table(comparison.changes) + baseline_conclusion(comparison);
}

std::string failure_text(const BaselineComparison& comparison) {
  if (!comparison.failed()) return {};
  std::vector<CycleChange> changed = comparison.changes;
  std::erase_if(changed, [](const CycleChange& change) { return change.before && change.before == change.after; });
  return "The comparison with the baseline fails:\n" + changes_table(changed) + baseline_conclusion(comparison);
}

std::string to_json(std::span<const CaseReport> reports, const BaselineComparison& comparison) {
  using internal::Json;
  const auto cycles = [](const std::optional<int64_t>& value) { return value ? Json(*value) : Json(); };
  Json::array_t changes;
  for (const CycleChange& change : comparison.changes) {
    changes.emplace_back(Json{{"name", change.name},
                              {"before", cycles(change.before)},
                              {"after", cycles(change.after)},
                              {"verdict", verdict_of(change)}});
  }
  Json document = internal::reports_document(reports);
  document["baseline"] = {{"failed", comparison.failed()},
                          {"max_regress", comparison.max_regress_percent},
                          {"notes", comparison.notes},
                          {"cases", std::move(changes)}};
  return internal::pretty(std::move(document));
}

}  // namespace tilelab
