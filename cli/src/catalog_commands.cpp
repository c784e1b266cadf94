// The commands that list what tilelab knows: ops, machines and schema.
#include <tilelab/plugin.hpp>

#include "console.hpp"
#include "report/catalog.hpp"
#include "run/warnings.hpp"
#include "suite/schema.hpp"

namespace tilelab::cli {

Registry read_operators(const Options& options) {
  Registry operators = builtin_operators();
  for (const auto& path : options.plugins) internal::under_key("--plugin", [&] { load_plugin(operators, path); });
  return operators;
}

ExitStatus ops_command(const Options& options) {
  const Registry operators = read_operators(options);
  print(options.json ? to_json(operators) : internal::operators_text(operators));
  return ExitStatus::success;
}

ExitStatus machines_command(const Options& options) {
  if (options.keys) {
    if (options.json || !options.machine.empty())
      throw Error("--keys", "it prints text on all machines. Give it alone.");
    print(internal::machine_keys_text());
  } else if (options.machine.empty()) {
    print(options.json ? internal::machines_json() : internal::machines_text());
  } else {
    const Machine machine = Machine::find(options.machine);
    print(machine.to_json());
    for (const std::string& warning : internal::machine_warnings(machine)) complain("warning", warning);
  }
  return ExitStatus::success;
}

ExitStatus schema_command(const Options& options) {
  print(internal::experiment_schema(read_operators(options)));
  return ExitStatus::success;
}

}  // namespace tilelab::cli
