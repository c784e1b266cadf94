// Chooses a suite's cases, and turns a case's failure into its report.
#include "suite/selection.hpp"

#include <fmt/core.h>

#include <new>
#include <set>

#include "suite/experiment.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

using NameSet = std::set<std::string>;

void require_known(std::string_view option, std::string_view kind, const std::string& name, const NameSet& known) {
  if (known.contains(name)) return;
  if (known.empty())
    throw Error(option_name(option), fmt::format("unknown {0} {1}: no selected case has any {0}.", kind, quote(name)));
  throw Error(option_name(option), unknown(kind, name, {known.begin(), known.end()}));
}

void add_member_names(const Case& source, std::string_view key, NameSet& names) {
  const auto field = source.find(key);
  if (!field || !field->is_object()) return;
  for (const auto& member : field->members()) names.insert(member.first);
}

void check_symbols_and_inputs(const std::vector<const Case*>& cases, const Overrides& overrides) {
  NameSet symbols;
  NameSet inputs;
  bool any_readable = false;
  for (const Case* source : cases) {
    // A broken case's declarations count too: the case's own error says more than a complaint about the option would.
    add_member_names(*source, "symbols", symbols);
    for (const auto& [name, value] : source->file().bound) symbols.insert(name);
    add_member_names(*source, "inputs", inputs);
    failure_of(*source, [&] {
      for (std::string& symbol : read_graph(*source).function.symbols()) symbols.insert(std::move(symbol));
      any_readable = true;
    });
  }
  if (!any_readable) return;
  for (const auto& [name, value] : overrides.symbols) require_known("symbols", "symbol", name, symbols);
  for (const auto& [name, path] : overrides.inputs) require_known("inputs", "input", name, inputs);
}

std::vector<const Case*> named_cases(const Suite& suite, const NameSet& wanted) {
  std::vector<const Case*> cases;
  NameSet known;
  for (const Case& source : suite.file().cases) {
    known.insert(source.name());
    if (wanted.empty() || wanted.contains(source.name())) cases.push_back(&source);
  }
  for (const std::string& name : wanted) require_known("cases", "case", name, known);
  return cases;
}

}  // namespace

std::vector<const Case*> select_cases(const Suite& suite, const Overrides& overrides) {
  return in_file(suite.file().path, [&] {
    std::vector<const Case*> cases = named_cases(suite, {overrides.cases.begin(), overrides.cases.end()});
    if (!overrides.symbols.empty() || !overrides.inputs.empty()) check_symbols_and_inputs(cases, overrides);
    return cases;
  });
}

std::optional<CaseReport> failure_of(const Case& source, const std::function<void()>& work) {
  const auto failed = [&](Status status, const Error& error) {
    return CaseReport{
        .name = source.name(), .status = status, .error = source.located(error).what(), .count = source.count()};
  };
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return failed(Status::error, error);
  } catch (const Fault& fault) {
    return failed(Status::fault, Error("", fault.what()));
  } catch (const std::bad_alloc&) {
    return failed(Status::error,
                  Error("", "the host ran out of memory. Use smaller tensors, or " + option_name("timing_only") + "."));
  }
}

}  // namespace tilelab::internal
