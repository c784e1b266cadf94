#include "console.hpp"
#include "flags.hpp"
#include "report/catalog.hpp"

namespace tilelab::cli {

Command ops_command() {
  return {.name = "ops",
          .summary = "List the operators and their attributes",
          .flags = {plugin_flag(), json_flag()},
          .execute = [](const Arguments& arguments) {
            const Registry operators = read_operators(arguments);
            print(arguments.has("--json") ? internal::operators_json(operators) : internal::operators_text(operators));
            return ExitStatus::success;
          }};
}

}  // namespace tilelab::cli
